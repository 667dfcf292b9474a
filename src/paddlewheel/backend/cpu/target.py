"""The processor that code is generated for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str
    """In LLVM's spelling: `+avx2,-avx512f`."""

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def has_cheap_masks(self) -> bool:
        """Masked loads and stores cost no more than plain ones, so a loop needs no separate tail."""
        return self.has("avx512vl") and self.has("avx512bw")

    @property
    def vector_bytes(self) -> int:
        return 64 if self.has_cheap_masks else 32 if self.has("avx") else 16

    @property
    def vector_registers(self) -> int:
        return 32 if self.has_cheap_masks or self.is_arm else 16

    @property
    def multiplies_bfloat16(self) -> bool:
        return self.has_cheap_masks and self.has("avx512bf16")

    @property
    def converts_float16(self) -> bool:
        return self.is_arm or self.has("f16c")


_X86_LEVELS = {
    "sse2": ("x86-64", "+sse2"),
    "sse4": ("x86-64-v2", "+sse4.2"),
    "avx2": ("x86-64-v3", "+avx,+avx2,+fma,+f16c"),
}


@cache
def host(limit: str = "") -> Target:
    """This machine's processor, or with `limit` an older x86 one whose code it can run."""
    native = Target(
        llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    )
    if not limit:
        return native
    if limit not in _X86_LEVELS:
        raise ValueError(f"the instruction set {limit!r} is not one of {', '.join(_X86_LEVELS)}")
    cpu, features = _X86_LEVELS[limit]
    if not all(native.has(feature[1:]) for feature in features.split(",")):
        raise ValueError(f"this processor cannot run {limit} code")
    return Target(native.triple, cpu, features)
