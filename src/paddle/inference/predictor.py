"""Predictors: the inputs and outputs of one caller, over a model that many can share."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from paddle.device import resolve_device
from paddle.device.memory import release_idle
from paddle.inference.config import Config
from paddle.inference.handles import Tensor as Handle
from paddle.inference.offsets import model_inputs, user_outputs, without_lengths
from paddle.inference.profile import Profile
from paddle.inference.shared_model import SharedModel
from paddlewheel.support.errors import InvalidArgument, InvalidType, NotFound, OutOfRange
from paddlewheel.support.threads import at_most
from paddlewheel.support.tracebacks import api_boundary
from paddlewheel.tensor.tensor import Tensor, wrap


class Predictor:
    """Runs a saved model. Threads may share it, and each gets the outputs for its own inputs."""

    def __init__(self, config: Config) -> None:
        if not isinstance(config, Config):
            raise InvalidType(f"needs a Config, but got {type(config).__name__}", "create_predictor")
        self._shared = SharedModel(*config._stored(), resolve_device(config._place), with_lengths=True)
        self._threads = config._threads
        self._profile = Profile() if config._profiles else None
        self._make_handles()

    def _make_handles(self) -> None:
        model = self._shared.model
        self._inputs, self._outputs = (
            {name: Handle(name, x.type) for name, x in zip(without_lengths(names), values)}
            for names, values in ((model.inputs, model.block.arguments), (model.outputs, model.block.results))
        )

    def get_input_names(self) -> list[str]:
        """The names of the inputs, in the order of the list that `run` takes."""
        return list(self._inputs)

    def get_output_names(self) -> list[str]:
        """The names of the outputs, in the order of the list that `run` returns."""
        return without_lengths(self._shared.model.outputs)

    def get_input_handle(self, name: str) -> Handle:
        """Where to put the input of that name."""
        return _handle(self._inputs, name, "input")

    def get_output_handle(self, name: str) -> Handle:
        """Where each run leaves the output of that name."""
        return _handle(self._outputs, name, "output")

    @api_boundary
    def run(self, inputs: Sequence[Tensor] | None = None) -> list[Tensor] | None:
        """Run on what the input handles hold; or on a list of tensors, and then return the outputs."""
        try:
            given = self._given(inputs)
            with (
                nullcontext() if self._threads is None else at_most(self._threads),
                nullcontext() if self._profile is None else self._profile.timing(given),
            ):
                results = list(map(wrap, self._shared.run(given)))
        except BaseException:
            for handle in self._outputs.values():
                handle._clear()  # the last run's results must not pass for this one's
            raise
        for name, tensor, offsets in user_outputs(self._shared.model.outputs, results):
            tensor.name = name
            self._outputs[name]._hold(tensor, offsets)
        return None if inputs is None else results[: len(self.get_output_names())]

    def _given(self, inputs: Sequence[Tensor] | None) -> list[Tensor]:
        if inputs is not None:
            if not isinstance(inputs, list | tuple) or len(inputs) != len(self._inputs):
                raise InvalidArgument(f"needs a list with a tensor for each of {list(self._inputs)}", "run")
            for handle, tensor in zip(self._inputs.values(), inputs):
                handle.share_external_data(tensor)
        given = {name: handle._contents() for name, handle in self._inputs.items()}
        return model_inputs(self._shared.model.inputs, given)

    def clone(self) -> Predictor:
        """Another predictor, with handles of its own, over the same weights and compiled code."""
        other = copy.copy(self)
        other._make_handles()
        return other

    def clear_intermediate_tensor(self) -> None:
        """A hint: a run leaves no intermediate tensor behind."""

    def try_shrink_memory(self) -> int:
        """Free the working memory that is kept between runs, and return how many bytes that was."""
        return release_idle()


def _handle(handles: Mapping[str, Handle], name: str, role: str) -> Handle:
    if name not in handles:
        raise NotFound(f"the model has no {role} {name!r}, only {list(handles)}")
    return handles[name]


def create_predictor(config: Config) -> Predictor:
    """Load the model that `config` names."""
    return Predictor(config)


class PredictorPool:
    """`size` predictors over one copy of a model."""

    def __init__(self, config: Config, size: int = 1) -> None:
        if size < 1:
            raise InvalidArgument(f"the size must be at least 1, but got {size}", "PredictorPool")
        first = Predictor(config)
        self._predictors = [first, *(first.clone() for _ in range(size - 1))]

    def retrieve(self, index: int) -> Predictor:
        """The predictor with that number, counted from 0."""
        if not 0 <= index < len(self._predictors):
            raise OutOfRange(
                f"there is no predictor {index} in a pool of {len(self._predictors)}", "retrieve"
            )
        return self._predictors[index]
