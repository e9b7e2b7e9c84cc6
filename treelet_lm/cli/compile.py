from treelet_lm.cli.options import Jobs
from treelet_lm.errors import InputError
from treelet_lm.support.progress import log


def run(jobs: Jobs = None) -> None:
    """Compile ahead for this machine, so that no later job need wait. For containers and clusters."""
    from treelet_lm.support.jit.warm_up import CACHE_FOLDER, expecting, listed

    with expecting(list(listed()["jobs"]), jobs) as compilers:
        troubles = compilers.wait_for([call for calls in listed()["jobs"].values() for call in calls])
    if troubles:
        raise InputError(f"not everything was compiled and kept. {troubles[0]}")
    log.info("The compiled code is in %s.", CACHE_FOLDER)
