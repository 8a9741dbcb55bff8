// team_carry for whole warps of an NVIDIA card. With a bit for each word, the machine's own adder runs the carries
// through the words of a warp that pass them on. It then does the same with a bit for each warp.
#include "ballot.cl"

INLINE uint team_carry(team_t team, bool generates, bool propagates, uint *carry) {
    const uint lane = team.rank % 32, warp = team.rank / 32;
    const uint x = ballot(generates), y = ballot(generates || propagates), sum = x + y;
    if (lane == 0) team.exchange[warp] = sum < x ? 2 : sum == ONES;
    team_sync(team);
    const uint posted = lane < TEAM / 32 ? team.exchange[lane] : 0, all_x = ballot(posted > 1), all_y = ballot(posted);
    const ulong all = (ulong)all_x + all_y + *carry;
    *carry = all >> TEAM / 32;
    team_sync(team);
    return ((sum + (((uint)all ^ all_x ^ all_y) >> warp & 1)) ^ x ^ y) >> lane & 1;
}
