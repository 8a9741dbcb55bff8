"""Compiling: the cache, the compiler processes, and what can go wrong with them."""

import _thread
import io
import os
import pickle
import signal
import sys
import threading
import time
import uuid
from pathlib import Path

import numpy as np
import pytest
from processes import python

import bigfix as bf
from bigfix._runtime import _build, _cache, _compile, _pocl_cache
from bigfix._runtime._compiler_process import CompilerProcess
from bigfix._runtime._device import Runtime
from bigfix._support._holding import hold

SQUARE = "print(bf.square(bf.array(3, bits=96, device='cpu')).to_ints())"
ENDLESS = "#define A0\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(60)) + "A60"


@pytest.fixture
def cpu():
    return Runtime(bf.zeros(0, bits=96, device="cpu").device._hardware)


def new_source(number=7):
    return f"// {uuid.uuid4()}\nkernel void fill(global int *x) {{ *x = {number}; }}"


def result_of(runtime, kernels):
    buffer = runtime.allocate(4, "")
    runtime.launch(kernels["fill"], 1, 1, [buffer], 0)
    return runtime.download(buffer, 1, np.int32).item()


def test_several_sources_are_built_at_once_and_later_come_from_the_cache(cpu, monkeypatch):
    sources = [new_source(number) for number in range(3)]
    assert [result_of(cpu, kernels) for kernels in cpu.build(*sources, sources[0])] == [0, 1, 2, 0]
    monkeypatch.setattr(_build.Builder, "_run", None)
    later = Runtime(cpu.hardware)
    assert [result_of(later, kernels) for kernels in later.build(*sources)] == [0, 1, 2]


def test_a_damaged_binary_is_compiled_again(cpu):
    """A driver would not notice damage this slight, so only the checksum can."""
    cpu.build(source := new_source())
    path = _cache.folder() / _compile.key(cpu.hardware, source)
    path.write_bytes(damaged := path.read_bytes() + b"\0")
    cpu._programs.clear()
    assert result_of(cpu, *cpu.build(source)) == 7
    assert path.read_bytes() != damaged


def test_a_compiler_that_fails_or_dies_gives_an_error_and_the_next_one_works(cpu, monkeypatch):
    with pytest.raises(RuntimeError, match=r"cannot compile for .*error: .*undeclared identifier 'nonsense'"):
        cpu.build(new_source("nonsense"))
    assert result_of(cpu, *cpu.build(new_source())) == 7
    compile = CompilerProcess.compile
    with monkeypatch.context() as patch:
        patch.setattr(
            CompilerProcess, "compile", lambda self, source: self._process.kill() or compile(self, source)
        )
        with pytest.raises(RuntimeError, match="the compiler ended with"):
            cpu.build(new_source())
    assert result_of(cpu, *cpu.build(new_source())) == 7


def test_without_a_python_to_start_this_process_compiles(cpu, monkeypatch, tmp_path):
    """The program that embeds Python must not be started in its place."""
    (server := tmp_path / "uwsgi").write_text(f"#!/bin/sh\ntouch '{tmp_path}/started'\n")
    server.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(server))
    assert result_of(cpu, *cpu.build(new_source())) == 7
    assert not (tmp_path / "started").exists()


def test_ctrl_c_ends_a_compile_that_would_never_end(cpu, monkeypatch):
    compile, processes = CompilerProcess.compile, []

    def compile_until_interrupted(process, source):
        processes.append(process)
        threading.Timer(1, _thread.interrupt_main).start()
        return compile(process, source)

    with monkeypatch.context() as patch:
        patch.setattr(CompilerProcess, "compile", compile_until_interrupted)
        with pytest.raises(KeyboardInterrupt):
            cpu.build(ENDLESS)
    assert [(process.alive, process._folder.exists()) for process in processes] == [(False, False)]
    assert result_of(cpu, *cpu.build(new_source())) == 7


@pytest.mark.skipif(sys.platform != "linux", reason="needs SIGIO")
def test_a_compile_ends_with_its_parent_but_not_with_input(cpu):
    process = CompilerProcess(cpu.hardware)
    try:
        process.wait_until_ready()
        for _ in range(5):
            pickle.dump(ENDLESS, process._process.stdin)
            process._process.stdin.flush()
            time.sleep(0.1)
        assert process.alive
        process._parent_pipe.close()
        assert process._process.wait(60) == -signal.SIGIO
    finally:
        process.stop()


def test_a_process_that_ends_while_its_thread_compiles_does_not_crash():
    result = python(
        """
        import _thread, sys, threading
        from bigfix._runtime import _compile
        a, compile = bf.ones(100, bits=384, device="cpu"), _compile.from_source
        a.device._runtime._builder.can_spawn = False
        interrupt = threading.Timer(0.1, _thread.interrupt_main).start
        _compile.from_source = lambda *arguments: interrupt() or compile(*arguments)
        try:
            a / a
        except KeyboardInterrupt:
            sys.exit(3)
        """,
        PYOPENCL_NO_CACHE=1,
    )
    assert result.returncode == 3


def test_ctrl_c_does_not_wait_for_a_compile_in_this_process(cpu, monkeypatch):
    """The device acts as a GPU, where only a slow compile goes to a child process."""
    release, sources = threading.Event(), [new_source(), new_source(8)]

    def stuck(*arguments):
        _thread.interrupt_main()
        release.wait()
        raise RuntimeError

    monkeypatch.setattr(cpu.hardware, "cpu", False)
    monkeypatch.setattr(_compile, "from_source", stuck)
    try:
        with pytest.raises(KeyboardInterrupt):
            cpu.build(sources[0])
        assert result_of(cpu, *cpu.build(sources[1], slow=True)) == 8
    finally:
        release.set()


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_compile_says_so_on_a_terminal(cpu, monkeypatch, terminal):
    screen, compile = io.StringIO(), CompilerProcess.compile
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(_build, "QUIET_SECONDS", 0)
    monkeypatch.setattr(
        CompilerProcess, "compile", lambda *arguments: time.sleep(0.25) or compile(*arguments)
    )
    cpu.build(new_source())
    assert (
        screen.getvalue()
        == f"bigfix: compiling for {cpu.hardware.name}; later runs reuse the result\n" * terminal
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a user id")
def test_a_home_that_cannot_be_written(tmp_path, monkeypatch):
    (home := tmp_path / "home").touch()  # a file, since permissions do not stop root
    for name in "XDG_CACHE_HOME", "POCL_CACHE_DIR":
        monkeypatch.delenv(name, raising=False)
    result = python(SQUARE, HOME=home, TMPDIR=tmp_path)
    assert (result.stdout, result.stderr) == ("9\n", "")

    (tmp_path / f"bigfix-{os.getuid()}").chmod(0o777)  # so that others could plant code there
    assert (
        f"cannot write to the kernel cache {home}/.cache" in python(SQUARE, HOME=home, TMPDIR=tmp_path).stderr
    )


def test_a_disk_that_fills_up(cpu):
    """A limit on the size of files fails a write as a full disk does."""
    if not cpu.hardware.pocl:
        pytest.skip("only PoCL needs a disk to compile")
    result = python(f"""
        import resource
        from bigfix._runtime._choice import runtime
        cpu = runtime(bf.zeros(1, bits=96, device="cpu").device)
        for most in 2**12, -1:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, -1))
            try:
                print(list(*cpu.build({new_source()!r})))
            except RuntimeError as error:
                print(error)
    """)
    refusal, kernels = result.stdout.splitlines()
    assert f"cannot write to the kernel cache {_cache.pocl_folder()}: File too large" in refusal
    assert kernels == "['fill']"


def test_a_file_that_was_cut_short_in_pocl_s_cache_is_written_again(cpu, tmp_path):
    if not cpu.hardware.pocl:
        pytest.skip("only PoCL loads kernels from files")
    assert python(SQUARE, XDG_CACHE_HOME=tmp_path).stdout == "9\n"
    assert list(tmp_path.rglob("*.so"))
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        if path.parent.name != "bigfix":
            os.truncate(path, path.stat().st_size // 3)
    result = python(SQUARE, XDG_CACHE_HOME=tmp_path)
    assert (result.stdout, result.stderr) == ("9\n", "")


def test_the_cache_keeps_what_was_used_last(tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "folder", lambda: tmp_path)
    monkeypatch.setattr(_cache, "MOST_BYTES", 100_000)
    names = [_cache.key(str(n)) for n in range(30)]
    for age, name in enumerate(names):
        _cache.store(name, bytes(20_000))
        os.utime(tmp_path / name, (age, age))
        assert _cache.load(names[0])
    assert [name for name in names if _cache.load(name)] == [names[0], *names[-3:]]


@pytest.mark.parametrize(("in_use", "kept"), [(False, "02"), (True, "012")])
def test_pocl_s_cache_is_trimmed_of_our_own_files_unless_it_is_in_use(in_use, kept, tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "MOST_BYTES", 100_000)
    for age, name in enumerate([_pocl_cache.BITCODE, _pocl_cache.RENAMED, _pocl_cache.RENAMED]):
        (folder := tmp_path / "AB" / str(age)).mkdir(parents=True)
        (folder / name).write_bytes(bytes(60_000))
        os.utime(folder, (age, age))
    with (tmp_path / "bigfix.lock").open("a+b") as lock:
        if in_use:
            hold(lock)
        _pocl_cache._hold_folder(tmp_path)
    assert "".join(sorted(path.name for path in (tmp_path / "AB").iterdir())) == kept


def test_the_key_of_amended_ptx_follows_the_code_that_amends_it(card, monkeypatch):
    sources = new_source(), _compile.HIDDEN
    before = [_compile.key(card, source) for source in sources]
    monkeypatch.setattr(_compile.linecache, "getlines", lambda path: ["a later release"])
    assert [_compile.key(card, source) in before for source in sources] == [True, False]


def test_the_folder_of_a_killed_compiler_process_is_deleted_by_the_next(cpu, tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "pocl_folder", lambda: tmp_path)
    monkeypatch.setattr(_cache, "folder", lambda: tmp_path)
    processes = [CompilerProcess(cpu.hardware), CompilerProcess(cpu.hardware)]
    try:
        processes[0]._process.kill()
        processes[0]._process.wait()
        processes.append(CompilerProcess(cpu.hardware))
        assert [process._folder.exists() for process in processes] == [False, True, True]
    finally:
        for process in processes:
            process.stop()


def test_a_refused_kernel_is_not_tried_again_by_a_later_process(cpu, monkeypatch):
    def refuse(process, source):
        raise _compile.Refused("no room")

    source = new_source()
    for compile in refuse, None:
        monkeypatch.setattr(CompilerProcess, "compile", compile)
        with pytest.raises(_compile.Refused, match="no room"):
            Runtime(cpu.hardware).build(source)
