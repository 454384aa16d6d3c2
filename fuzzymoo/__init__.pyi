from . import clustering as clustering
from . import imaging as imaging
from . import objectives as objectives
from . import optimizers as optimizers
from .clustering.estimators import FuzzyClustering as FuzzyClustering
from .clustering.estimators import FuzzyCMeans as FuzzyCMeans
from .compute.threads import set_threads as set_threads
from .imaging.segmentation import segment as segment
