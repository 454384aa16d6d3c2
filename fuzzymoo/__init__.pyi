from . import clustering as clustering
from . import imaging as imaging
from . import objectives as objectives
from . import optimizers as optimizers
from . import studies as studies
from .clustering.driver import NotConvergedWarning as NotConvergedWarning
from .clustering.estimators import FuzzyClustering as FuzzyClustering
from .clustering.estimators import FuzzyCMeans as FuzzyCMeans
from .clustering.methods.fcm import CollapseWarning as CollapseWarning
from .clustering.methods.interval.ivfcm import FoldWarning as FoldWarning
from .compute.threads import set_threads as set_threads
from .imaging.segmentation import segment as segment
from .saved_models import load_model as load_model
from .saved_models import save_model as save_model
from .studies.comparison import compare as compare
from .studies.method_comparison import compare_methods as compare_methods
from .tables.fitting import cluster_table as cluster_table
from .tables.io.reading import read_table as read_table
from .tables.model import TableModel as TableModel
from .tables.plots.views import plot_table as plot_table
from .tables.result import ClusteredTable as ClusteredTable

__version__: str
