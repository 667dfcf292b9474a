// What generated kernels call.

__device__ inline float from_bfloat16(unsigned short bits) { return __int_as_float((unsigned)bits << 16); }

#ifndef ROUNDS_TO_BFLOAT16
__device__ inline unsigned short to_bfloat16(float x) {
    const unsigned bits = __float_as_int(x);
    return x != x ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
#endif

// Neighbouring elements, which one instruction loads or stores if they are aligned and all exist.
template <typename T, int width> struct alignas(sizeof(T) * width < 16 ? sizeof(T) * width : 16) Pack {
    T lanes[width];

    // Lanes past `count` repeat the last element, so that no check sees data that is not there.
    __device__ void load_some(long long address, int count) {
#pragma unroll
        for (int lane = 0; lane < width; ++lane) lanes[lane] = global<T>(address)[lane < count ? lane : count - 1];
    }

    __device__ void store_some(long long address, int count) const {
#pragma unroll
        for (int lane = 0; lane < width; ++lane)
            if (lane < count) global<T>(address)[lane] = lanes[lane];
    }
};

// Only the first fault is kept; see faults.py.
__device__ inline void note_fault(long long* record, long long site, int fault, long long first, long long second) {
    if (atomicCAS((unsigned long long*)record, 0ULL, (unsigned long long)site) == 0)
        record[1] = fault, record[2] = first, record[3] = second;
}
