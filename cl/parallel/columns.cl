// Each member brings the sum of one column, and columns are a word apart. Gives the member's word of the total.
// `upper` and `carry` start at zero, and take what is left over from one round to the next.
INLINE word settle_column(crew team, wide column, uint *upper, uint *carry) {
    const word low = NARROW(column), high = NARROW(column >> 32);
    const word x = low + team_rotate(team, team.member == TEAM - 1 ? *upper : high);
    *upper = high;
    return x + team_carry(team, x < low, x == ONES, carry);
}
