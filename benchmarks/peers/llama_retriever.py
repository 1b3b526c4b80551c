"""The second peer: LlamaIndex's retrieval step alone, over the first peer's sentences and encoder."""

from pathlib import Path

from kbqa.reply import Reply
from peers.contenders import Ask
from peers.vector_search import VectorSearch, reply_from, sentence


def start(folder: Path) -> Ask:
    from llama_index.core import MockEmbedding, QueryBundle, VectorStoreIndex
    from llama_index.core.schema import TextNode

    search = VectorSearch.open(folder)
    triples, wording = search.index.triples, search.index.wording()
    nodes = [
        TextNode(id_=str(place), text=sentence(triple, wording), embedding=vector)
        for place, (triple, vector) in enumerate(zip(triples, search.vectors.tolist(), strict=True))
    ]
    # Sentences and questions both bring their vectors, so the index's own encoder is never called.
    unused = MockEmbedding(embed_dim=search.vectors.shape[1])
    retriever = VectorStoreIndex(nodes, embed_model=unused).as_retriever(similarity_top_k=1)

    def ask(question: str) -> Reply:
        bundle = QueryBundle(question, embedding=search.encoder.encode([question])[0].tolist())
        return reply_from(question, triples[int(retriever.retrieve(bundle)[0].node_id)])

    return ask
