"""Networks that classify images. Their parameters are named and ordered as in Paddle's weight files."""

from paddle.vision.models.alexnet import *
from paddle.vision.models.densenet import *
from paddle.vision.models.googlenet import *
from paddle.vision.models.inceptionv3 import *
from paddle.vision.models.lenet import *
from paddle.vision.models.mobilenetv1 import *
from paddle.vision.models.mobilenetv2 import *
from paddle.vision.models.mobilenetv3 import *
from paddle.vision.models.resnet import *
from paddle.vision.models.shufflenetv2 import *
from paddle.vision.models.squeezenet import *
from paddle.vision.models.vgg import *
