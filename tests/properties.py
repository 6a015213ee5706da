"""Property tests draw from Hypothesis, so that a failure shrinks. Every run tries the same examples."""

from hypothesis import HealthCheck, given, settings, strategies


def examples(count):
    """Gives the test a `generator` with the methods of random.Random."""
    fixed = settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: fixed(given(generator=strategies.randoms(use_true_random=False))(test))
