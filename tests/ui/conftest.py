import pytest

from tests.support.view import View


@pytest.fixture
def watch():
    views = []

    def connect(env, hello=True):
        views.append(View(env))
        if hello:
            views[-1].send("hello")
        return views[-1]

    yield connect
    for view in views:
        view.presenter.close()
