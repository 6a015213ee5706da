import json
import re
from pathlib import Path

import pytest

from tilesat.formats.devices.load import load_target
from tilesat.solver.errors import TilesatError
from tilesat.targets.target import CooperativeMatrix

DATA = Path(__file__).parents[1] / "data/devices"
SHARED = Path(__file__).parents[3] / "shared/devices"
TEXT = (DATA / "vulkaninfo.txt").read_text()
PROFILES = (DATA / "profiles.json").read_text()
DOT_PRODUCTS = {"DotProduct", "DotProductInputAll", "DotProductInput4x8BitPacked"}

outside = pytest.mark.skipif(not SHARED.is_dir(), reason="the device reports in ../shared/devices are absent")


@pytest.fixture
def load(tmp_path):
    def load(content, name="report", **options):
        (tmp_path / name).write_bytes(content.encode())
        return load_target(tmp_path / name, **options)

    return load


def limits(target):
    return (
        target.max_shared_memory_bytes,
        target.max_invocations,
        target.max_workgroup_size,
        target.subgroup_sizes,
    )


def test_text_report():
    target = load_target(DATA / "vulkaninfo.txt")
    assert (target.name, target.vendor, target.architecture) == ("Made-up Radeon RX 7999", "amd", "rdna3")
    assert limits(target) == (32768, 512, (512, 256, 64), (32, 64))
    assert (target.iree_shared_memory_bytes, target.spirv_version) == (65536, (1, 5))
    assert {"Float16", "Int64", "GroupNonUniformShuffle", "CooperativeMatrixKHR"} <= target.capabilities
    assert not {"Float64", "GroupNonUniformVote", "CooperativeMatrixNV"} & target.capabilities
    assert target.matrices == (
        CooperativeMatrix(16, 8, 32, "f16", "f16", "f32", "f32"),
        CooperativeMatrix(16, 8, 32, "ui8", "ui8", "i32", "i32"),
    )


def test_the_unpacked_dot_product_needs_int8(load):
    without, given = load(TEXT), load(TEXT.replace("shaderInt8    = false", "shaderInt8 = true"))
    assert {name for name in without.capabilities if name.startswith(("Dot", "Int8"))} == DOT_PRODUCTS
    assert given.capabilities - without.capabilities == {"Int8", "DotProductInput4x8Bit"}


def test_a_stated_feature_beats_the_one_that_an_extension_requires(load):
    stated = TEXT.replace("shaderInt64 ", "shaderIntegerDotProduct = false\nshaderInt64 ")
    assert not DOT_PRODUCTS & load(stated).capabilities


def test_a_missing_matrix_list_is_not_an_empty_one(load):
    unlisted = TEXT.partition("vkGetPhysicalDevice")[0]
    target = load(unlisted)
    assert target.matrices is None
    assert "no matrix list" in target.notes[0]
    assert load(unlisted.replace("VK_KHR_cooperative_matrix", "VK_KHR_swapchain")).matrices == ()


def test_a_size_that_compute_cannot_ask_for_is_not_offered(load):
    assert load(TEXT.replace("STAGE_COMPUTE", "STAGE_FRAGMENT")).subgroup_sizes == (64,)


def older_release(text):
    text = text.replace("1.2.200 (4202696)", "0x4020c8  (1.2.200)").replace("= 32768", "= 0x8000")
    sizes = "".join(f"maxComputeWorkGroupSize[{axis}] = {size}\n" for axis, size in enumerate((512, 256, 64)))
    text = re.sub(r"maxComputeWorkGroupSize: count = 3\n(\s+\d+\n){3}", sizes, text)
    return text.replace("= true", "= 1").replace("= false", "= 0").replace("GPU0:", "GPU0")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("\t", "    "),
        lambda text: text.replace("\t", ""),
        lambda text: text.rstrip(),
        lambda text: "WARNING: [Loader Message] Code 0 : no display\n" + text,
        lambda text: text[text.index("VkPhysicalDeviceProperties") :],
        older_release,
    ],
)
def test_text_as_people_save_it(load, change):
    assert load(change(TEXT)) == load(TEXT)


def test_a_report_as_powershell_saves_it(tmp_path):
    (tmp_path / "report.txt").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-16"))
    assert load_target(tmp_path / "report.txt") == load_target(DATA / "vulkaninfo.txt")


def test_a_cut_text_report_never_loses_a_capability_in_silence(load):
    whole = load(TEXT)
    loaded = 0
    for end in range(0, len(TEXT), 7):
        try:
            cut = load(TEXT[:end])
        except TilesatError as error:
            assert "cut short" in str(error) or end < TEXT.index("Vulkan Instance"), end
        else:
            loaded += 1
            assert (limits(cut), cut.capabilities) == (limits(whole), whole.capabilities), end
    assert loaded < 10


def test_several_devices_are_listed_and_picked(load, tmp_path):
    second = TEXT[TEXT.index("GPU0:") :].replace("GPU0", "GPU1").replace("Made-up Radeon RX 7999", "Other 1")
    both = TEXT + second.replace("= 512", "= 256")
    with pytest.raises(TilesatError, match=r"2 devices.*--device.*\n.*0: Made-up.*\n.*1: Other 1"):
        load(both)
    assert [load(both, device=name).max_invocations for name in ("1", "GPU1", "other", "0")] == [256] * 3 + [
        512
    ]
    assert load_target(f"{tmp_path / 'report'}#radeon") == load(TEXT)
    with pytest.raises(TilesatError, match="no devices match 'arc'"):
        load(both, device="arc")


def test_a_profile_promises_what_it_requires_and_what_its_alternatives_share():
    old, new = (load_target(DATA / "profiles.json", device=name) for name in ("old", "new"))
    assert limits(old) == (16384, 128, (256, 128, 64), ())
    assert limits(new) == (32768, 128, (256, 256, 64), ())
    assert (old.spirv_version, new.spirv_version) == ((1, 3), (1, 5))
    assert {"Int16", "Float16"} <= new.capabilities
    assert not {"Int8", "Float64"} & new.capabilities


def test_a_required_profile_is_found_in_the_same_folder(load, tmp_path):
    document = json.loads(PROFILES)
    del document["profiles"]["VP_EXAMPLE_old"]
    with pytest.raises(TilesatError, match=r"put VP_EXAMPLE_old\.json in the same folder"):
        load(json.dumps(document))
    (tmp_path / "VP_EXAMPLE_old.json").write_text(PROFILES)
    assert load(json.dumps(document)) == load(PROFILES, device="new")


def test_a_gpuinfo_report(load):
    target = load_target(DATA / "gpuinfo.json")
    assert (target.name, target.vendor, target.architecture) == ("Made-up Mali-G710", "arm", "valhall3")
    assert (limits(target), target.spirv_version) == ((24576, 384, (384, 256, 64), (8, 16)), (1, 5))
    assert {"Int16", "Float16", "StorageBuffer16BitAccess", "GroupNonUniformVote"} <= target.capabilities
    assert not {"Int8", "Int64", "GroupNonUniformArithmetic"} & target.capabilities
    content = (DATA / "gpuinfo.json").read_text()
    assert load(json.dumps(reordered(json.loads(content)))) == target
    with pytest.raises(TilesatError, match="report has no maxComputeSharedMemorySize"):
        load(content.replace("maxComputeShared", "max"))
    with pytest.raises(TilesatError, match="each of extensions must be a JSON object"):
        load(content.replace('"extensions": [', '"extensions": [3, '))


def reordered(value):
    return {key: reordered(value[key]) for key in reversed(value)} if isinstance(value, dict) else value


def test_json_as_people_save_it(load):
    changed = "\ufeff" + json.dumps(reordered(json.loads(PROFILES)), indent=1).replace("\n", "\r\n")
    assert load(changed, device="0") == load(PROFILES, device="0")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (PROFILES[:400], r"report:\d+:\d+: the JSON is cut short"),
        (PROFILES.replace(": 1}", ": 1,}"), "report:4:.*not valid JSON"),
        ('{"profiles": {},}', "not valid JSON"),
        ('{"profiles": tr', "cut short"),
        ('{"name": "left-pad"}', "not a Vulkan profile"),
        ("[" * 100_000, "nested too deeply"),
        ('{"VkPhysicalDeviceProperties": {}}', "DevSim"),
        (PROFILES.replace("[256, 128, 64]", "[256, 128]"), "maxComputeWorkGroupSize must have three numbers"),
        (PROFILES.replace("65536", '"big"'), "maxComputeSharedMemorySize must be a whole number"),
        (PROFILES.replace('["base"]', '["bsae"]'), "did you mean base"),
        (PROFILES.replace('"1.2.0"', '"new"'), "api-version must be a version"),
        ("Dear reader,\n", "not a device description"),
        ("<html><title>vulkaninfo</title>", "not a device description"),
        ("VULKANINFO\nDevices:\nGPU0:\n\tdeviceName = x\n", "without --summary"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_its_cause(load, content, cause):
    with pytest.raises(TilesatError, match=cause):
        load(content, device="new" if "VP_EXAMPLE" in content else None)


@outside
@pytest.mark.parametrize(
    ("file", "expected", "architecture", "has", "lacks"),
    [
        (
            "h100-vulkaninfo.json",
            (49152, 1024, (1024, 1024, 64), (32,)),
            "sm_80",
            "CooperativeMatrixKHR",
            "Kernel",
        ),
        ("gpuinfo-rtx-4070.json", (49152, 1024, (1024, 1024, 64), (32,)), "sm_89", "Float64", "Float8EXT"),
        (
            "gpuinfo-arc-a770.json",
            (32768, 1024, (1024, 1024, 64), (8, 16, 32)),
            None,
            "DotProduct",
            "Float64",
        ),
        ("gpuinfo-apple-m1.json", (32768, 1024, (1024,) * 3, (32,)), None, "Int64", "DotProduct"),
        ("VP_ANDROID_vulkan_profile_2022.json", (16384, 128, (128, 128, 64), ()), None, "Int16", "Float16"),
        ("VP_KHR_roadmap.json#2022", (16384, 256, (256, 256, 64), ()), None, "DotProduct", "Int8"),
        (
            "VP_KHR_roadmap.json#2024",
            (16384, 256, (256, 256, 64), ()),
            None,
            "DotProductInput4x8Bit",
            "Int64",
        ),
        (
            "VP_KHR_roadmap.json#2026",
            (32768, 256, (256, 256, 64), ()),
            None,
            "CooperativeMatrixKHR",
            "Float64",
        ),
    ],
)
def test_real_reports(file, expected, architecture, has, lacks):
    target = load_target(f"{SHARED}/{file}")
    assert (limits(target), target.architecture) == (expected, architecture)
    assert has in target.capabilities
    assert lacks not in target.capabilities


@outside
def test_a_real_devices_text_and_json_agree():
    assert load_target(SHARED / "h100-vulkaninfo.txt") == load_target(SHARED / "h100-vulkaninfo.json")
