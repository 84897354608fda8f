import errno

import numba
import pytest
from numba.core.caching import FunctionCache, IndexDataCacheFile

from whowhen.kernels import jit
from whowhen.kernels.jit import kernel


def double(number):
    return 2 * number


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def comes_from_the_cache():
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_entry_is_made_again(folder, suffix):
    assert [comes_from_the_cache(), comes_from_the_cache()] == [False, True]
    (entry,) = folder.rglob(f"*.{suffix}")
    entry.write_bytes(entry.read_bytes()[:10])
    assert [comes_from_the_cache(), comes_from_the_cache()] == [False, True]


def test_a_full_disk_only_costs_time(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", fail)
    assert [comes_from_the_cache(), comes_from_the_cache()] == [False, False]


def test_having_no_folder_to_write_to_is_announced(monkeypatch, caplog):
    monkeypatch.setattr(FunctionCache._impl_class, "_locator_classes", [])
    monkeypatch.setattr(double, "__module__", "whowhen.example")
    jit._announce.cache_clear()
    with caplog.at_level("INFO", "whowhen"):
        assert not comes_from_the_cache()
    assert "on every run until NUMBA_CACHE_DIR" in caplog.text
