"""The third peer: the encoders of CFO's tagger, relation and subject networks, at their published size."""

from kbqa.limits import MAX_QUESTION_LENGTH
from kbqa.reply import Reply
from peers.contenders import Ask


def start() -> Ask:
    import torch

    torch.set_num_threads(1)
    networks = [torch.nn.GRU(300, 256, 2, batch_first=True, bidirectional=True).eval() for _ in range(3)]
    words = torch.randn(1, MAX_QUESTION_LENGTH, 300)
    nothing = Reply.declined("", "The networks are untrained: only their time is wanted.")

    @torch.inference_mode()
    def ask(question: str) -> Reply:
        for network in networks:
            network(words[:, : len(question.split())])
        return nothing

    return ask
