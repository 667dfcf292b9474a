"""Running Python code in a process of its own."""

import os
import subprocess
import sys

JOB = """
import hashlib, numpy as np, paddle
x = paddle.to_tensor(np.random.default_rng(0).standard_normal((700, 300), dtype="float32"))
def job():
    return hashlib.sha256((x.T @ paddle.tanh(x)).sum(0).numpy().tobytes()).hexdigest()
"""


def run(code, status=0, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == status, done.stderr
    return done


def answer(**environment):
    return run(JOB + "print(job())", **environment).stdout
