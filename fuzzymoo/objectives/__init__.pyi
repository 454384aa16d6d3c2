from .base import ClusteringProblem as ClusteringProblem
from .fcm import FCMEnergy as FCMEnergy
from .levels import LevelsEnergy as LevelsEnergy
from .points import Points as Points
