import pytest

HEADER = "DataType\tChip\tTransA\tM\tPerfConfig\tTFlops\n"
V2 = "v2:64,128,4,32,16,8,1,1,1"
V3 = "v3:64,128,4,32,16,8,1,1,2,1,1"
COMMAND = "ctuner export --format rocmlir-inc a.debug -o q.inc"


def write_debug(box, *rows):
    lines = [f"{t}\t{chip}\tFalse\t{m}\t{c}\t1\n" for t, chip, m, c in rows]
    box.write("a.debug", HEADER + "".join(lines))


def test_a_new_file_of_structs_compiles(box):
    other = "v2:16,16,4,16,16,8,2,0,1"
    rows = [(1, other), (2, V2), (3, V2)]
    write_debug(box, *[("f16", "gfx90a", m, config) for m, config in rows])
    box.run(COMMAND)
    assert (
        "// BEGIN_GEMM_XDL_f16_DEFS\n"
        "const InitParamsAccel PopulateParamsXDL::initParametersFp16Gemm"
        "[PopulateParamsXDL::nInitParametersFp16Gemm] = {\n"
        "    {64,128,4,32,16,8,1,true,true},\n"
        "    {16,16,4,16,16,8,2,false,true}\n"
        "};\n"
        "// END_GEMM_XDL_f16_DEFS\n"
    ) in (box.dir / "q.inc").read_text()
    box.write(
        "use.cpp",
        """using size_t = decltype(sizeof 0);
        struct InitParamsAccel { int a, b, c, d, e, f, g; bool h, i; };
        struct PopulateParamsXDL {
        #define XDL_DECLARATIONS_GEN
        #include "q.inc"
        #undef XDL_DECLARATIONS_GEN
        };
        #define XDL_DEFINITIONS_GEN
        #include "q.inc"
        static_assert(PopulateParamsXDL::nInitParametersFp16Gemm == 2, "");""",
    )
    box.run("c++ -fsyntax-only use.cpp")


def test_a_new_file_of_strings_from_a_stored_cover(box):
    write_debug(box, ("f16", "gfx942", 1, V3), ("f32", "gfx1100", 1, V3))
    box.run("ctuner cover a.debug -o quick.json")
    text = box.run("ctuner export --format rocmlir-inc quick.json").stdout
    for part in (
        "// BEGIN_GEMM_XDL_f16_gfx942_DEFS\n"
        "const StringRef PopulateParamsXDL::initParametersF16GemmGfx942[] = {\n"
        f'    "{V3}"\n}};\n',
        "static constexpr size_t nInitParametersF32GemmGfx1100 = 1;",
        "#ifdef NonAccel_LOOKUP_TABLE_GEN\n\n"
        '{"gfx1100_gemm_f32", {PopulateParams::initParametersF32GemmGfx1100, '
        "PopulateParams::nInitParametersF32GemmGfx1100}},",
    ):
        assert part in text
    box.write("q.inc", text)
    box.run(COMMAND)
    assert (box.dir / "q.inc").read_text() == text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_update_touches_only_its_blocks(box, line_end):
    def content(entry, count):
        return f"""// mine é
#ifdef XDL_DEFINITIONS_GEN
// BEGIN_GEMM_XDL_f16_DEFS
kept
// END_GEMM_XDL_f16_DEFS
// BEGIN_GEMM_XDL_i8_DEFS
const InitParamsAccel PopulateParamsXDL::initParametersI8Gemm\
[PopulateParamsXDL::nInitParametersI8Gemm] = {{
    {entry}
}};
// END_GEMM_XDL_i8_DEFS
#endif
#ifdef XDL_DECLARATIONS_GEN
// BEGIN_GEMM_XDL_i8_DECS
static constexpr size_t nInitParametersI8Gemm = {count};
static const InitParamsAccel initParametersI8Gemm[nInitParametersI8Gemm];
// END_GEMM_XDL_i8_DECS
#endif
no line end""".replace("\n", line_end).encode()

    path = box.write("q.inc", content("{1},\n    {2}", 2))
    write_debug(box, ("i8", "gfx90a", 1, V2))
    box.run(COMMAND)
    updated = content("{64,128,4,32,16,8,1,true,true}", 1)
    assert path.read_bytes() == updated

    write_debug(box, ("f32", "gfx90a", 1, V2))
    box.run(COMMAND)
    lines = path.read_bytes().splitlines(keepends=True)
    rest = iter(lines)
    assert all(line in rest for line in updated.splitlines(keepends=True))
    marker = f"// END_GEMM_XDL_f32_DEFS{line_end}".encode()
    assert lines[lines.index(marker) + 2].startswith(b"#endif")


@pytest.mark.parametrize(
    ("old", "rows", "message"),
    [
        ("\n// BEGIN_GEMM_XDL_f16_DEFS\nmine\n", [("gfx90a", V2)], "q.inc:2:1"),
        ("// BEGIN_X_DEFS\n", [("gfx90a", V2), ("gfx942", V2)], "--device"),
        ("// BEGIN_X_DEFS\n", [("gfx90a", "1}; evil")], "no list of numbers"),
        ("", [("H100", V2)], "--arch"),
    ],
)
def test_a_refusal_leaves_the_file(box, old, rows, message):
    box.write("q.inc", old)
    write_debug(box, *[("f16", chip, 1, config) for chip, config in rows])
    assert message in box.run(COMMAND, status=2).stderr
    assert (box.dir / "q.inc").read_text() == old
