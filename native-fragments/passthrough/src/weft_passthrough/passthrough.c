/* The native half of the pass-through test provider. Tests build it with several values of REVISION. */

/* Exported and not inlined, so that a call which landed in another loaded version would show. */
__attribute__((noinline)) int passthrough_own_revision(void)
{
    return REVISION;
}

int passthrough_revision(void)
{
    return passthrough_own_revision();
}
