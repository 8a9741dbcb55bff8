// Bit i is set if lane i of the warp voted for it. For NVIDIA's cards.
INLINE uint ballot(uint vote) {
    asm volatile("{.reg .pred p; setp.ne.u32 p,%0,0; vote.sync.ballot.b32 %0,p,0xffffffff;}" : "+r"(vote));
    return vote;
}
