"""A rehearsal of the GPU race, with PyTorch on the CPU and a made-up clock."""

import dataclasses

import pytest

from workloads import GENERAL, GPU_SIZED, Input, f32

pytestmark = [pytest.mark.peers, pytest.mark.emulator]

WORKLOAD = dataclasses.replace(GPU_SIZED[1], inputs=2 * [f32(64, 100)])


def one_second(call):
    call()
    return 1.0


@pytest.fixture
def gpu_race():
    pytest.importorskip("torch")
    import gpu_race

    return gpu_race


def test_table_has_every_engine_and_the_share_of_bandwidth(gpu_race):
    track = gpu_race.Track(rounds=2, device="cpu", seconds=one_second)
    # The workload moves four tensors, and the copy eight times as much.
    result = track.race(WORKLOAD, track.copy_bandwidth(size=16 * 64 * 100 * 4))
    row = gpu_race.table([result]).splitlines()[2]
    cells = [cell.strip() for cell in row.strip("|").split("|")]
    assert cells == ["add_dropout_relu", "1", *3 * ["1000000"], "125000", "1.00x", "12%"]


def test_wrong_result_is_not_timed(gpu_race, monkeypatch):
    monkeypatch.setattr("programs.in_cinn.add_dropout_relu", lambda b, x, y: [x + y, x - y])
    result = gpu_race.Track(rounds=1, device="cpu", seconds=one_second).race(WORKLOAD, 1e9)
    assert result.is_wrong("cinn")
    assert not result.is_wrong("eager")


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("cross_entropy", [f32(5, 37), Input((5,), "int64", classes=37)]),
        ("add_relu_int8", 2 * [Input((9, 41), "int8")]),
        ("linear_int8_weights", [f32(1, 40), Input((24, 40), "int8"), f32(24)]),
    ],
)
def test_inputs_may_be_labels_and_integers(gpu_race, monkeypatch, name, inputs):
    monkeypatch.setattr("torch.compile", lambda function, **options: function)
    (workload,) = (dataclasses.replace(w, inputs=inputs) for w in GENERAL if w.name == name)
    result = gpu_race.Track(rounds=1, device="cpu", seconds=one_second).race(workload)
    assert set(result.round_seconds) == {"cinn", "eager", "inductor"}
