// Just enough of CUDA for a C++ compiler to run our kernels. A block's threads are coroutines.

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(threads)
#define __shared__ static

#define MATH(name, ...) extern "C" double name(double __VA_OPT__(, double)); extern "C" float name##f(float __VA_OPT__(, float));
MATH(exp) MATH(expm1) MATH(log) MATH(log2) MATH(log10) MATH(log1p) MATH(sqrt) MATH(fabs) MATH(erf)
MATH(sin) MATH(cos) MATH(tan) MATH(asin) MATH(acos) MATH(atan)
MATH(sinh) MATH(cosh) MATH(tanh) MATH(asinh) MATH(acosh) MATH(atanh)
MATH(floor) MATH(ceil) MATH(trunc) MATH(rint)
MATH(pow, 2) MATH(fmod, 2) MATH(copysign, 2) MATH(atan2, 2) MATH(hypot, 2)
extern "C" double fma(double, double, double);
extern "C" float fmaf(float, float, float);

#define __int_as_float(bits) __builtin_bit_cast(float, (unsigned)(bits))
#define __float_as_int(x) __builtin_bit_cast(int, x)
#define __longlong_as_double(bits) __builtin_bit_cast(double, bits)

struct Index { unsigned x; };
extern "C" {
extern Index blockIdx, threadIdx;
void __syncthreads();
float from_float16(unsigned short bits);
unsigned short to_float16(float x);
unsigned long long exchange(unsigned long long bits, int distance);
}

template <typename T> T* global(long long address) { return (T*)address; }

template <typename T> T __shfl_xor_sync(unsigned, T x, int distance) {
    union { unsigned long long bits; T value; } both = {0};
    both.value = x;
    both.bits = exchange(both.bits, distance);
    return both.value;
}

inline unsigned long long atomicCAS(unsigned long long* at, unsigned long long expected, unsigned long long value) {
    const unsigned long long old = *at;
    if (old == expected) *at = value;
    return old;
}
