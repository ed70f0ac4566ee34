import ast
import subprocess
import sys

from tests.tiny import ROOT

# A package may import only from the layers before its own.
LAYERS = [
    {"errors", "ops", "hardware", "signals"},
    {"files", "compat"},
    {"config", "formats", "drawing"},
    {"evaluation", "synthetic", "structures", "weights"},
    {"inspection", "datasets", "models"},
    {"baselines"},
    {"engine"},
    {"ablation", "benchmark", "register"},
    {"inference"},
    {"cli"},
    {"__main__"},
]


def test_imports_run_one_way():
    layer = {name: number for number, names in enumerate(LAYERS) for name in names}
    wrong = []
    for path in (ROOT / "mmdet_darcnn").rglob("*.py"):
        home = path.relative_to(ROOT / "mmdet_darcnn").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if home != "__init__" and isinstance(node, ast.ImportFrom) and node.module.startswith("mmdet_darcnn."):
                other = node.module.split(".")[1]
                if other != home and layer[other] >= layer[home]:
                    wrong.append(f"{path} imports {node.module}")
    assert wrong == []


def test_help_loads_no_heavy_library():
    code = (
        "import sys, mmdet_darcnn.cli.main as m; m.build_parser(); print({'torch', 'numpy', 'cv2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
