from .data import Data as Data
from .estimators import FuzzyClustering as FuzzyClustering
from .estimators import FuzzyCMeans as FuzzyCMeans
from .methods.base import Method as Method
from .model import Model as Model
from .specs import make_method as make_method
from .specs import make_optimizer as make_optimizer
