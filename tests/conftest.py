def pytest_addoption(parser):
    parser.addoption(
        "--cuda-shim", help="a host build of the CUDA module, for tests/cuda to run on"
    )
    parser.addoption(
        "--cuda-build", action="store_true", help="fail unless isofactor was built with CUDA"
    )
    parser.addoption(
        "--require-gpu", action="store_true", help="fail the tests that would skip without a GPU"
    )
