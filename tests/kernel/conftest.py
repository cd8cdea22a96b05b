import pytest

from tests.support.kernel import started


@pytest.fixture
def bare(tmp_path):
    """A kernel that has imported the package and nothing more."""
    with started(tmp_path) as kernel:
        kernel.run("import asyncio\nfrom maa_notebook import *\nfrom tests.support.team import *")
        yield kernel


@pytest.fixture
def kernel(bare):
    bare.run("%load_ext maa_notebook")
    return bare
