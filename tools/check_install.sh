#!/bin/sh
# Install the last commit from a wheel and from a git URL, each into a new environment outside the checkout,
# and run a job there. The arguments are the interpreters to try.
set -eu
checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout/tools/install_job.py" .
unset PYTHONPATH
export PADDLEWHEEL_CACHE="$scratch/cache"

for python in "$@"; do
    for origin in wheel git; do
        "$python" -m venv --clear env
        requirement="git+file://$checkout"
        if [ $origin = wheel ]; then
            env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$requirement"
            requirement=$(echo dist/*.whl)
        fi
        env/bin/pip install --quiet --no-compile "$requirement"
        printf '%s, from %s: ' "$(env/bin/python --version)" $origin
        env/bin/python install_job.py
        env/bin/paddlewheel --help >/dev/null
    done
done
