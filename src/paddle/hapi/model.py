"""A network with its optimizer, loss and metrics, and the loop that trains it."""

from __future__ import annotations

import inspect
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

import paddle
from paddle._arguments import as_list
from paddle.distributed import get_world_size
from paddle.distributed.data_parallel import DataParallel, broadcast_state
from paddle.hapi.callbacks import Callback, CallbackList, config_callbacks
from paddle.hapi.callbacks.base import is_first_rank, require_counts
from paddle.hapi.callbacks.periodic import Folder
from paddle.hapi.checkpoints import load_checkpoint, save_checkpoint
from paddle.hapi.feeding import as_loader, as_tensors, length_of
from paddle.hapi.model_summary import summary
from paddle.hapi.precision import Precision
from paddle.hapi.static_layers import adopt_parameters, materialise
from paddle.metric import Metric
from paddle.nn import Layer
from paddle.static.input import InputSpec
from paddle.utils.layers_utils import flatten, map_structure
from paddlewheel.formats.saving import as_prefix
from paddlewheel.support.errors import FailedAssertion, InvalidArgument, InvalidType, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

Callbacks: TypeAlias = Sequence[Callback] | Callback | None

eagerly = context.using(recorder=None)


class Model:
    """Trains, evaluates and runs `network`, eagerly in either mode.

    The first fields of a batch go to the network, one for each of `inputs` or else for each parameter of
    `forward`. The rest are labels. The loss and the metrics get the outputs, then the labels.
    """

    def __init__(self, network: Layer, inputs: Any = None, labels: Any = None) -> None:
        if not isinstance(network, Layer):
            raise InvalidType(f"`network` must be a Layer, but got {type(network).__name__}", "Model")
        wrapped = network._layers if isinstance(network, DataParallel) else network
        parameters = inspect.signature(wrapped.forward).parameters.values()
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        if isinstance(inputs, Mapping):
            if set(inputs) != set(names[: len(inputs)]):
                raise InvalidArgument(f"`inputs` names {list(inputs)}, but `forward` takes {names}", "Model")
            inputs = [inputs[name] for name in names[: len(inputs)]]
        self._inputs, self._labels = as_list(inputs), as_list(labels)
        if not all(isinstance(spec, InputSpec | Tensor) for spec in self._inputs + self._labels):
            raise InvalidType("`inputs` and `labels` must be InputSpec objects", "Model")
        self._input_count = len(self._inputs) or len(names) or 1
        self._latest_inputs: list[InputSpec] = []
        self.network, self.mode, self.stop_training = network, "train", False
        materialise(network)
        self.prepare()

    @eagerly
    def prepare(
        self,
        optimizer: Any = None,
        loss: Callable[..., Any] | None = None,
        metrics: Metric | Sequence[Metric] | None = None,
        amp_configs: str | Mapping[str, Any] | None = None,
    ) -> None:
        """Set what training needs. `amp_configs` is a level, or arguments of `auto_cast` and `GradScaler`."""
        if loss is not None and not callable(loss):
            raise InvalidType(f"`loss` must be a Layer or a function, but got {loss!r}", "Model.prepare")
        if not all(isinstance(metric, Metric) for metric in as_list(metrics)):
            raise FailedAssertion(f"`metrics` must be Metric objects, but got {metrics!r}", "Model.prepare")
        self._precision = Precision(amp_configs)
        self._optimizer, self._loss, self._metrics = optimizer, loss, as_list(metrics)
        if isinstance(loss, Layer):
            materialise(loss)
        if optimizer is not None:
            adopt_parameters(optimizer, self.network)
        self._precision.decorate(self.network, optimizer)
        self._replicas: Any = None
        if optimizer is not None and get_world_size() > 1:
            is_wrapped = isinstance(self.network, DataParallel)
            self._replicas = self.network if is_wrapped else DataParallel(self.network)

    def parameters(self, *args: Any, **kwargs: Any) -> list[Tensor]:
        """The network's parameters."""
        return self.network.parameters(*args, **kwargs)

    @eagerly
    def train_batch(self, inputs: Any, labels: Any = None, update: bool = True) -> Any:
        """One step, with results as from `eval_batch`. Without `update`, the gradients only add up."""
        self._require_trainable()
        losses, results = self._measure("train", inputs, labels)
        self._precision.scaler.scale(sum(losses[1:], losses[0])).backward()
        if update:
            self._update()
        return results

    @eagerly
    @context.using(grad_enabled=False)
    def eval_batch(self, inputs: Any, labels: Any = None) -> Any:
        """Evaluate one batch.

        Returns the list of losses, that of the metrics' values, or a tuple of both if the model has both.
        """
        return self._measure("eval", inputs, labels)[1]

    @eagerly
    @context.using(grad_enabled=False)
    def predict_batch(self, inputs: Any) -> list[Any]:
        """The outputs, as arrays."""
        return _to_arrays(self._forward("test", inputs))

    @eagerly
    def fit(
        self,
        train_data: Any = None,
        eval_data: Any = None,
        batch_size: int | Sequence[int] = 1,
        epochs: int = 1,
        eval_freq: int = 1,
        log_freq: int = 10,
        save_dir: Folder = None,
        save_freq: int = 1,
        verbose: int = 2,
        drop_last: bool = False,
        shuffle: bool = True,
        num_workers: int = 0,
        callbacks: Callbacks = None,
        accumulate_grad_batches: int = 1,
        num_iters: int | None = None,
    ) -> None:
        """Train on a Dataset or a loader, for `epochs` or else for `num_iters` batches in all.

        As in Paddle, the batches of evaluations count towards `num_iters` too.
        `batch_size` may be a pair, for training and for evaluation. The optimizer steps on the sum of the
        gradients of `accumulate_grad_batches` batches, and on what is left at the end of an epoch.
        """
        self._require_trainable()
        require_counts("Model.fit", eval_freq=eval_freq, accumulate_grad_batches=accumulate_grad_batches)
        train_size, eval_size = batch_size if isinstance(batch_size, Sequence) else (batch_size, batch_size)
        loader = as_loader(train_data, train_size, num_workers, shuffle, drop_last, is_shared_out=True)
        eval_loader = None if eval_data is None else as_loader(eval_data, eval_size, num_workers)
        steps = length_of(loader)
        if num_iters is not None:
            require_counts("Model.fit", num_iters=num_iters)
            epochs = -(-num_iters // steps) if steps else epochs
        if epochs > 1 and (isinstance(loader, Iterator) or isinstance(eval_loader, Iterator)):
            raise InvalidType("an iterator lasts for one epoch; pass a Dataset or a DataLoader", "Model.fit")
        events = config_callbacks(
            callbacks, self, train_size, epochs, steps, log_freq, verbose, save_freq, save_dir, self._names()
        )
        self.stop_training, logs = False, {}
        events.on_begin("train")
        for epoch in range(epochs):
            events.on_epoch_begin(epoch)
            logs = self._train_epoch(loader, events, num_iters, accumulate_grad_batches)
            events.on_epoch_end(epoch, logs)
            if num_iters is not None:
                num_iters -= logs.get("step", -1) + 1
            # Running statistics drift apart between the ranks, which must get the same evaluation results to
            # stop at the same epoch.
            if self._replicas is not None:
                broadcast_state(self.network, self._replicas.group)
            if eval_loader is not None and epoch % eval_freq == 0:
                logs = self._evaluate(eval_loader, events, num_iters or None)
                if num_iters:
                    num_iters -= logs.get("step", -1) + 1
            if self.stop_training or num_iters == 0:
                break
        events.on_end("train", logs)

    @eagerly
    def evaluate(
        self,
        eval_data: Any,
        batch_size: int = 1,
        log_freq: int = 10,
        verbose: int = 2,
        num_workers: int = 0,
        callbacks: Callbacks = None,
        num_iters: int | None = None,
    ) -> dict[str, Any]:
        """The metrics over all batches or the first `num_iters`, and the last batch's "loss", as a list."""
        if num_iters is not None:
            require_counts("Model.evaluate", num_iters=num_iters)
        events = config_callbacks(callbacks, self, log_freq=log_freq, verbose=verbose, metrics=self._names())
        logs = self._evaluate(as_loader(eval_data, batch_size, num_workers), events, num_iters)
        return {name: logs[name] for name in self._names() if name in logs}

    @eagerly
    def predict(
        self,
        test_data: Any,
        batch_size: int = 1,
        num_workers: int = 0,
        stack_outputs: bool = False,
        verbose: int = 1,
        callbacks: Callbacks = None,
    ) -> list[Any]:
        """For each output, a tuple with an array for each batch; with `stack_outputs`, these joined."""
        loader, batches = as_loader(test_data, batch_size, num_workers), []
        events = config_callbacks(callbacks, self, verbose=verbose, mode="predict")
        events.on_begin("predict", {"steps": length_of(loader)})

        def run(step: int, inputs: list[Any], labels: list[Any]) -> dict[str, Any]:
            batches.append(self.predict_batch(inputs))
            return {}

        events.on_end("predict", self._run("predict", loader, events, run))
        return [np.concatenate(list(map(np.atleast_1d, x))) if stack_outputs else x for x in zip(*batches)]

    @eagerly
    def save(self, path: str | os.PathLike[str], training: bool = True) -> None:
        """Write `{path}.pdparams` and the optimizer's state, or without `training` a model for inference."""
        prefix = as_prefix(path, "Model.save")
        if not is_first_rank():
            return
        if training:
            save_checkpoint(prefix, self.network, self._optimizer, self._precision.scaler)
        else:
            with self._precision.casting():
                paddle.jit.save(self.network, prefix, self._known_inputs("Model.save"))

    @eagerly
    def load(
        self, path: str | os.PathLike[str], skip_mismatch: bool = False, reset_optimizer: bool = False
    ) -> None:
        """Read what `save` wrote. `skip_mismatch` only warns of parameters that are missing or misshapen."""
        prefix = as_prefix(path, "Model.load").removesuffix(".pdparams").removesuffix(".pdopt")
        optimizer = None if reset_optimizer else self._optimizer
        load_checkpoint(prefix, self.network, optimizer, self._precision.scaler, skip_mismatch)

    @eagerly
    def summary(self, input_size: Any = None, dtype: Any = None) -> dict[str, int]:
        """As `paddle.summary`; by default for the model's `inputs`."""
        with self._precision.casting():
            return summary(self.network, input_size or self._known_inputs("Model.summary"), dtype)

    def _require_trainable(self) -> None:
        if self._optimizer is None or self._loss is None:
            raise FailedAssertion("training needs an optimizer and a loss; call `prepare` first", "Model")

    def _known_inputs(self, caller: str) -> list[Any]:
        if not (self._inputs or self._latest_inputs):
            raise PreconditionNotMet("the inputs are unknown: give Model `inputs`, or run a batch", caller)
        return self._inputs or self._latest_inputs

    def _names(self) -> list[str]:
        return ["loss"] * (self._loss is not None) + flatten([metric.name() for metric in self._metrics])

    def _forward(self, mode: str, inputs: Any) -> list[Any]:
        tensors = as_tensors(inputs, self.network)
        self.mode = mode
        self.network.train() if mode == "train" else self.network.eval()
        with self._precision.casting():
            outputs = as_list(self.network(*tensors))
        if not self._inputs:
            self._latest_inputs = map_structure(_with_any_batch_size, tensors)
        return outputs

    def _measure(self, mode: str, inputs: Any, labels: Any) -> tuple[list[Tensor], Any]:
        """The losses as tensors, and what `eval_batch` returns."""
        values = self._forward(mode, inputs) + as_tensors(labels, self.network)
        with self._precision.casting():
            losses = [] if self._loss is None else as_list(self._loss(*values))
        with context.using(grad_enabled=False):
            scores = [
                metric.update(*_to_arrays(as_list(metric.compute(*values)))) for metric in self._metrics
            ]
        return losses, (_to_arrays(losses), scores) if losses and scores else _to_arrays(losses) or scores

    def _update(self) -> None:
        self._precision.scaler.step(self._optimizer)
        self._precision.scaler.update()
        self._optimizer.clear_grad()
        self.network.clear_gradients()

    def _logs(self, results: Any) -> dict[str, Any]:
        """The losses of the latest batch, and the metrics so far."""
        logs: dict[str, Any] = {}
        if self._loss is not None:
            logs["loss"] = [float(np.mean(loss)) for loss in (results[0] if self._metrics else results)]
        for metric in self._metrics:
            names, value = as_list(metric.name()), metric.accumulate()
            logs.update(zip(names, as_list(value) if isinstance(value, list | tuple) else [value]))
        return logs

    def _train_epoch(
        self, loader: Any, events: CallbackList, limit: int | None, period: int
    ) -> dict[str, Any]:
        steps, is_pending = length_of(loader, limit), False

        def run(step: int, inputs: list[Any], labels: list[Any]) -> dict[str, Any]:
            nonlocal is_pending
            is_pending = (step + 1) % period != 0 and step + 1 != steps
            return self._logs(self.train_batch(inputs, labels, not is_pending))

        logs = self._run("train", loader, events, run, limit)
        if is_pending:  # gradients are left over, since the loader's length was unknown
            self._update()
        return logs

    def _evaluate(self, loader: Any, events: CallbackList, limit: int | None = None) -> dict[str, Any]:
        events.on_begin("eval", {"steps": length_of(loader, limit), "metrics": self._names()})

        def run(step: int, inputs: list[Any], labels: list[Any]) -> dict[str, Any]:
            return self._logs(self.eval_batch(inputs, labels))

        logs = self._run("eval", loader, events, run, limit)
        events.on_end("eval", logs)
        return logs

    def _run(
        self,
        mode: str,
        loader: Iterable[Any],
        events: CallbackList,
        run: Callable[[int, list[Any], list[Any]], dict[str, Any]],
        limit: int | None = None,
    ) -> dict[str, Any]:
        """One pass over the data. Returns the logs of the last batch."""
        for metric in self._metrics:
            metric.reset()
        logs: dict[str, Any] = {}
        for step, batch in enumerate(itertools.islice(loader, limit)):
            fields = flatten(batch)
            inputs, labels = fields[: self._input_count], fields[self._input_count :]
            events.on_batch_begin(mode, step, logs)
            logs = {**run(step, inputs, labels), "step": step, "batch_size": _batch_size(inputs)}
            events.on_batch_end(mode, step, logs)
        for metric in self._metrics:
            metric.reset()
        return logs


def _batch_size(inputs: list[Any]) -> int:
    return next((x.shape[0] for x in inputs if getattr(x, "ndim", 0)), 1)


def _with_any_batch_size(x: Any) -> Any:
    return InputSpec([None, *x.shape[1:]] if x.ndim else [], x.dtype) if isinstance(x, Tensor) else x


def _to_arrays(values: list[Any]) -> list[Any]:
    """Tensors as arrays. Narrow floats are widened, since NumPy has no bfloat16."""

    def fetch(x: Any) -> Any:
        return (
            (x.detach().astype("float32") if x.dtype.is_narrow else x).numpy() if isinstance(x, Tensor) else x
        )

    return map_structure(fetch, values)
