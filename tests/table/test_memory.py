import pytest

from simsupport.table import memory

GIB = 2**30


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": GIB}),
        ("0::/pod/job", {"pod/job/memory.max": "max", "pod/memory.max": GIB}),
        ("3:cpu:/\n2:memory:/docker/1f", {"memory/memory.limit_in_bytes": GIB}),
        (
            "2:cpu,memory:/slurm\n0::/",
            {"memory/slurm/memory.limit_in_bytes": GIB, "memory/memory.limit_in_bytes": 2**63},
        ),
    ],
)
def test_a_containers_limit_is_the_limit(groups, files, tmp_path, monkeypatch):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    memory.require_memory(GIB, "It")
    with pytest.raises(MemoryError, match=r"It needs 1\.5 GiB; the limit here is 1\.0 GiB"):
        memory.require_memory(1.5 * GIB, "It")


def test_a_system_without_control_groups_has_the_machines_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    assert memory.memory_limit() > GIB
