from .denoising import iterative_nl_means as iterative_nl_means
from .denoising import nl_means as nl_means
from .image import Image as Image
from .read import read_image as read_image
from .segmentation import Segmentation as Segmentation
from .segmentation import segment as segment
