"""From recorded blocks to running code. Importing this package gives dispatch its eager half."""

from paddlewheel.compiler.eager import specialise
from paddlewheel.core.op import Op

Op.specialise = staticmethod(specialise)
