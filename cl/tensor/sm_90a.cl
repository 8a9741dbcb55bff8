// The driver compiles for sm_90, which has no wgmma and only 48 KiB of local memory. So what needs sm_90a stands
// in a comment, and _runtime/_compile.py amends the PTX and builds it again. Unamended, the kernel would stop.
#define AMENDED "trap; //sm_90a "

#undef DECLARE_LOCAL
#define DECLARE_LOCAL(name, words)                                                                  \
    uint name##_at;                                                                                 \
    asm volatile(AMENDED "{.shared .align 128 .b32 " #name "[%1]; mov.u32 %0," #name ";}"           \
                 : "=r"(name##_at) : "n"(words));                                                   \
    const slot name = (slot)(size_t)name##_at;
