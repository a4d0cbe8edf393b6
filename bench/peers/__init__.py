"""The engines that Rushlight is timed beside, each set up as its makers advise for latency."""

from bench.engines import ONNX_RUNTIME
from bench.peers import alibaba_mnn, executorch_xnnpack, intel_openvino, tencent_ncnn
from bench.peers.peer import Peer

PEERS = (
    Peer(ONNX_RUNTIME, "onnxruntime"),
    intel_openvino.PEER,
    tencent_ncnn.PEER,
    alibaba_mnn.PEER,
    executorch_xnnpack.PEER,
)
