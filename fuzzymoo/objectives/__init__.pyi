from .base import ClusteringProblem as ClusteringProblem
from .fcm import FCMEnergy as FCMEnergy
from .points import Points as Points
