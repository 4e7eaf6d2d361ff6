import os
from unittest.mock import Mock

from sentiment_lab.training.lightning.allocator import allow_tuning, reusing_memory


def test_the_allocator_is_tuned_only_in_a_process_that_is_ours(monkeypatch):
    libc = Mock()
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr("ctypes.CDLL", lambda _: libc)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.36"))
    with reusing_memory():
        assert not libc.mock_calls
    assert not libc.mock_calls
    allow_tuning()
    with reusing_memory():
        assert libc.mallopt.called
