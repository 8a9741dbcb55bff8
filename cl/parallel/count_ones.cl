// How many bits of the words of A are set. Each rank's count goes once around the team.

PRIMITIVE integer NAME(team_t team, A_PLACE a) {
    uint count = 0, total = 0;
    FOR_EACH_WORD(w, A_WORDS) count += popcount(A(w));
    ROLLED for (int rank = 0; rank < TEAM; rank++) total += count = team_rotate(team, count);
    team_sync(team);
    return total;
}
