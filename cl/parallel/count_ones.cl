// How many bits of the words of A are set. Each member's count goes once around the team.

PRIMITIVE integer NAME(crew team, A_PLACE a) {
    uint count = 0, total = 0;
    FOR_EACH_WORD(w, A_WORDS) count += popcount(A(w));
    ROLLED for (int member = 0; member < TEAM; member++) total += count = team_rotate(team, count);
    team_sync(team);
    return total;
}
