"""`python -m paddlewheel`."""

import sys

from paddlewheel.command import main

sys.exit(main())
