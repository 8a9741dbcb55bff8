// CUDA's __ballot_sync over a whole warp, in inline PTX: bit i of the result is set if lane i's `vote` is not zero.
INLINE uint ballot(uint vote) {
    asm volatile("{.reg .pred p; setp.ne.u32 p,%0,0; vote.sync.ballot.b32 %0,p,0xffffffff;}" : "+r"(vote));
    return vote;
}
