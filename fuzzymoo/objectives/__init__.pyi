from .base import ClusteringProblem as ClusteringProblem
from .compactness import CompactnessSeparation as CompactnessSeparation
from .fcm import FCMEnergy as FCMEnergy
from .interval import IntervalObjectives as IntervalObjectives
from .levels import LevelsEnergy as LevelsEnergy
from .points import Points as Points
from .type2 import Type2Energy as Type2Energy
