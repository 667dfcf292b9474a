// What C++ has no words for. It is spelled out, so that NVRTC needs no header files.

__device__ inline float from_float16(unsigned short bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

__device__ inline unsigned short to_float16(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

#if __CUDA_ARCH__ >= 800
#define ROUNDS_TO_BFLOAT16
__device__ inline unsigned short to_bfloat16(float x) {
    unsigned short bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
#endif

// An address as a pointer. Loads are quicker if the compiler knows that they are not from shared memory.
template <typename T> __device__ inline T* global(long long address) {
    return (T*)__cvta_global_to_generic(address);
}
