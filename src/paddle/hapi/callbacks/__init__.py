"""What `Model.fit` calls as it goes."""

from paddle.hapi.callbacks.base import Callback, CallbackList
from paddle.hapi.callbacks.defaults import config_callbacks
from paddle.hapi.callbacks.periodic import LRScheduler, ModelCheckpoint
from paddle.hapi.callbacks.plateaus import EarlyStopping, ReduceLROnPlateau
from paddle.hapi.callbacks.progress import ProgBarLogger
from paddle.hapi.callbacks.trackers import VisualDL, WandbCallback
