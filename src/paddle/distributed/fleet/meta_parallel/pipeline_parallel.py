"""Training and evaluating a `PipelineLayer` whose stages are on different ranks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from paddle.distributed.communication import broadcast_object_list
from paddle.distributed.fleet.meta_parallel.links import Link, tensors_in
from paddle.distributed.fleet.meta_parallel.micro_batches import micro_batches_of
from paddle.distributed.fleet.meta_parallel.pipeline_layer import PipelineLayer
from paddle.distributed.fleet.meta_parallel.schedules import Step, schedule
from paddle.distributed.fleet.meta_parallel.wrappers import MetaParallelBase
from paddle.distributed.fleet.strategy import DistributedStrategy
from paddle.distributed.topology import HybridCommunicateGroup, required_topology
from paddlewheel.capture.structure import tree_map
from paddlewheel.ops.casting import as_wide
from paddlewheel.ops.creation.constants import full_like
from paddlewheel.ops.math.reduction import mean
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument, InvalidType, PreconditionNotMet, Unimplemented
from paddlewheel.tensor.backward import backpropagate
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mode import require_eager
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.tape import attach, edge_of, identity_edge
from paddlewheel.tensor.tensor import Tensor, wrap


class PipelineParallel(MetaParallelBase):
    """Passes a batch through the stages as `accumulate_steps` micro-batches of `micro_batch_size`.

    The data is `[inputs, labels]`. Only the first stage reads the inputs, and only the last the labels.
    """

    _layers: PipelineLayer
    # Toolkits ask these, for gradients that are exchanged in fused buffers during the backward pass.
    _dp_comm_overlap = _sharding_comm_overlap = False
    _chunk_2_comm_buffers: Mapping[int, Any] = {}

    def __init__(
        self, layers: PipelineLayer, hcg: HybridCommunicateGroup, strategy: DistributedStrategy
    ) -> None:
        if not isinstance(layers, PipelineLayer):
            raise InvalidType(f"needs a PipelineLayer, but got {type(layers).__name__}", "PipelineParallel")
        super().__init__(layers, hcg, strategy)
        settings, switches = self._strategy.pipeline_configs, self._strategy.hybrid_configs.pp_configs
        self.pp_group = group = hcg.get_pipe_parallel_group()
        self.stage_id, self.num_stages = group.rank, group.nranks
        if layers._num_stages != self.num_stages:
            raise InvalidArgument(
                f"the model has {layers._num_stages} stages, but `pp_degree` is {self.num_stages}",
                "PipelineParallel",
            )
        if settings.schedule_mode not in ("1F1B", "FThenB") or switches.use_dualpipev:
            raise Unimplemented("the schedules are 1F1B and FThenB", "PipelineParallel")
        self.micro_batch_size, self.accumulate_steps = settings.micro_batch_size, settings.accumulate_steps
        self._alternates, self._delay_scale_loss = settings.schedule_mode == "1F1B", switches.delay_scale_loss
        self._activations = self._p2p_helper = Link(group, 1)
        self._gradients = Link(group, -1)
        layers._synchronize_shared_weights()  # a model may have initialised its weights again

    def is_pipeline_first_stage(self, ignore_virtual: bool = False) -> bool:
        """Whether this rank reads the inputs."""
        return self.stage_id == 0

    def is_pipeline_last_stage(self, ignore_virtual: bool = False) -> bool:
        """Whether this rank computes the loss."""
        return self.stage_id == self.num_stages - 1

    def train_batch(
        self,
        data: Any,
        optimizer: Any,
        lr_scheduler: Any = None,
        scaler: Any = None,
        loss_fn_idx: int = 0,
        return_micro_batch_loss: bool = False,
    ) -> Any:
        """One step of training. All ranks get the mean loss, or a list with one for each `loss_fn`."""
        data = self._prepare_training(data, optimizer, lr_scheduler)
        losses = self._forward_backward(data, scaler, loss_fn_idx, return_micro_batch_loss)
        with context.using(autocast=None):
            for parameter in self.parameters() if self._delay_scale_loss else ():
                if parameter._grad is not None:
                    parameter._grad = as_dense(parameter._grad) / self.accumulate_steps
            if scaler is None:
                optimizer.step()
            else:
                scaler.step(optimizer)
                scaler.update()
        optimizer.clear_grad()
        if lr_scheduler is not None:
            lr_scheduler.step()
        return losses

    def forward_backward_pipeline(
        self, data: Any, scaler: Any = None, *, return_micro_batch_loss: bool = False
    ) -> Any:
        """`train_batch` without the step: it adds to the gradients.

        With `delay_scale_loss`, they are the micro-batches' sum, and not their mean.
        """
        return self._forward_backward(data, scaler, 0, return_micro_batch_loss)

    def eval_batch(
        self, data: Any, compute_loss: bool = False, loss_fn_idx: int = 0, return_host_tensor: bool = False
    ) -> Any:
        """The mean loss on all ranks; or else the list of the micro-batches' outputs on the last stage."""
        self._layers.eval()
        with context.using(grad_enabled=False):
            results = _Pass(self, data, compute_loss, loss_fn_idx).run(trains=False)
        results = self._shared_losses(results, False) if compute_loss else results
        return (
            tree_map(lambda x: x.cpu() if isinstance(x, Tensor) else x, results)
            if return_host_tensor
            else results
        )

    def register_sharding_comm_overlap_hook(self, optimizer: object) -> None:
        """A hint."""

    def _prepare_training(self, data: Any, optimizer: Any, lr_scheduler: Any) -> Any:
        self._layers.train()
        return data

    def _forward_backward(self, data: Any, scaler: Any, loss_index: int, by_micro_batch: bool) -> Any:
        if not context.grad_enabled:
            raise PreconditionNotMet("it cannot train under `no_grad`", "PipelineParallel")
        with self._layers._summing_shared_gradients():
            losses = _Pass(self, data, True, loss_index, scaler).run(trains=True)
        return self._shared_losses(losses, by_micro_batch)

    def _shared_losses(self, losses: list[list[Tensor]], by_micro_batch: bool) -> Any:
        """The last stage's losses, on all ranks."""
        stacks = [stack(by_function) for by_function in zip(*losses)]
        results = stacks if by_micro_batch else [mean(x, (0,)) for x in stacks]
        broadcast_object_list(results, self.pp_group.ranks[-1], self.pp_group)
        return results if len(results) > 1 else results[0]


class NoPipelineParallel(PipelineParallel):
    """A pipeline of one stage, which still runs a batch as micro-batches."""

    def __init__(
        self, layers: PipelineLayer, strategy: DistributedStrategy, hcg: HybridCommunicateGroup | None = None
    ) -> None:
        super().__init__(layers, hcg or required_topology("NoPipelineParallel"), strategy)


class _Pass:
    """One batch on its way through this rank's chunks."""

    def __init__(
        self, pipeline: PipelineParallel, data: Any, has_loss: bool, loss_index: int, scaler: Any = None
    ) -> None:
        require_eager("a pipeline", "compile the layers within it", "PipelineParallel")
        self._pipeline, self._model, self._scaler = pipeline, pipeline._layers, scaler
        self._has_loss, self._loss_index = has_loss, loss_index
        if has_loss and not (
            0 <= loss_index < len(self._model._loss_fn) and all(map(callable, self._model._loss_fn))
        ):
            raise InvalidArgument(
                f"the PipelineLayer has no `loss_fn` number {loss_index}", "PipelineParallel"
            )
        used = pipeline.is_pipeline_first_stage(), pipeline.is_pipeline_last_stage() and has_loss
        self._batches = micro_batches_of(data, pipeline.accumulate_steps, pipeline.micro_batch_size, used)
        self._pending: dict[tuple[int, int], tuple[list[Tensor], list[Tensor]]] = {}
        """By chunk and micro-batch: the received tensors and the outputs, until the backward pass."""
        self._results: list[Any] = []

    def run(self, trains: bool) -> list[Any]:
        """On the last stage, gives the losses or outputs of each micro-batch."""
        pipeline = self._pipeline
        sizes = pipeline.num_stages, self._model.get_num_virtual_stages(), pipeline.accumulate_steps
        for step in schedule(pipeline.stage_id, *sizes, pipeline._alternates):
            if step.is_forward:
                pending = self._forward(step)
                if trains:
                    self._pending[step[1:]] = pending
            elif trains:
                self._backward(step, *self._pending.pop(step[1:]))
        pipeline._activations.flush()
        pipeline._gradients.flush()
        return self._results

    def _is_first(self, step: Step) -> bool:
        return step.chunk == 0 and self._pipeline.is_pipeline_first_stage()

    def _is_last(self, step: Step) -> bool:
        return (
            step.chunk == self._model.get_num_virtual_stages() - 1 and self._pipeline.is_pipeline_last_stage()
        )

    def _forward(self, step: Step) -> tuple[list[Tensor], list[Tensor]]:
        inputs, labels = self._batches[step.micro_batch]
        received: list[Tensor] = []
        if not self._is_first(step):
            received = tensors_in(inputs := self._pipeline._activations.receive())
            inputs = tree_map(_as_intermediate, inputs)
        outputs = self._model(inputs, step.chunk)
        if not self._is_last(step):
            self._pipeline._activations.send(outputs)
        elif self._has_loss:
            outputs = self._loss(outputs, labels)
        else:
            self._results.append(outputs)
        return received, tensors_in(outputs)

    def _loss(self, outputs: Any, labels: Any) -> Tensor:
        """Note the losses, and give the term to differentiate."""
        losses = [function(outputs, labels) for function in self._model._loss_fn]
        if not all(isinstance(loss, Tensor) for loss in losses):
            raise InvalidType("`loss_fn` must give a Tensor", "PipelineParallel")
        self._results.append([as_wide(detach(loss)) for loss in losses])
        loss = losses[self._loss_index]
        loss = loss if self._pipeline._delay_scale_loss else loss / self._pipeline.accumulate_steps
        return loss if self._scaler is None else self._scaler.scale(loss)

    def _backward(self, step: Step, received: list[Tensor], outputs: list[Tensor]) -> None:
        seeds = [full_like(outputs[0], 1)] if self._is_last(step) else self._pipeline._gradients.receive()
        if pairs := [
            (x, seed) for x, seed in zip(outputs, seeds) if seed is not None and not x.stop_gradient
        ]:
            backpropagate(*zip(*pairs), retain_graph=False)
        if not self._is_first(step):
            self._pipeline._gradients.send([None if x._grad is None else as_dense(x._grad) for x in received])


def _as_intermediate(leaf: Any) -> Any:
    """A received tensor as no leaf, so that it may be written in place, as it may in one process."""
    if not isinstance(leaf, Tensor) or leaf.stop_gradient:
        return leaf
    return attach(wrap(leaf._data), identity_edge(edge_of(leaf)))
