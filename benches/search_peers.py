"""Other search engines, each set up as its manual says for English text. As a script: one query in a new process."""

import os
import sys

FIELDS = ("name", "description", "body")
LIMIT = 10
STOP_WORDS = "a an and are as at be but by can do for from how i if in is it me my of on or our that the this to we"
STOP_WORDS += " what with you"


def words(query):
    """Each once. The engines' query languages would take punctuation for syntax, and they keep stop words."""
    found = "".join(letter if letter.isalnum() else " " for letter in query.lower()).split()
    return [word for word in dict.fromkeys(found) if word not in STOP_WORDS.split()]


class Tantivy:
    def __init__(self, folder):
        import tantivy

        self.tantivy = tantivy
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        for field in FIELDS:
            schema.add_text_field(field, tokenizer_name="en_stem")
        self.index = tantivy.Index(schema.build(), path=folder)

    def build(self, skills, threads=0):
        self._write(skills, threads, replace=False)

    def update(self, edited, skills):
        self._write([edited], 1, replace=True)

    def _write(self, skills, threads, replace):
        writer = self.index.writer(256_000_000, threads)
        for skill in skills:
            if replace:
                writer.delete_documents_by_term("id", skill.id)
            texts = {"name": skill.name, "description": skill.description, "body": skill.body()}
            writer.add_document(self.tantivy.Document(id=skill.id, **texts))
        writer.commit()
        writer.wait_merging_threads()
        self.index.reload()

    def search(self, query):
        searcher = self.index.searcher()
        hits = searcher.search(self.index.parse_query(" ".join(words(query)), list(FIELDS)), LIMIT, count=False).hits
        return [searcher.doc(address)["id"][0] for _, address in hits]


class Fts5:
    def __init__(self, folder):
        import sqlite3

        self.database = sqlite3.connect(os.path.join(folder, "skills.db"))

    def build(self, skills, threads=0):
        self.database.execute(
            "create virtual table skills using fts5(id unindexed, name, description, body, tokenize=porter)"
        )
        self._write(enumerate(skills))

    def update(self, edited, skills):
        self._write([(skills.index(edited), edited)])

    def _write(self, numbered):
        rows = ((number, skill.id, skill.name, skill.description, skill.body()) for number, skill in numbered)
        with self.database:
            self.database.executemany(
                "replace into skills(rowid, id, name, description, body) values (?, ?, ?, ?, ?)", rows
            )

    def search(self, query):
        any_word = " OR ".join(f'"{word}"' for word in words(query))
        select = "select id from skills where skills match ? order by bm25(skills, 0, 5, 5, 1) limit ?"
        return [row[0] for row in self.database.execute(select, (any_word, LIMIT))]


class Bm25s:
    def __init__(self, folder):
        import bm25s
        import Stemmer

        self.bm25s, self.folder, self.stemmer, self.index = bm25s, folder, Stemmer.Stemmer("english"), None

    def _tokens(self, texts):
        return self.bm25s.tokenize(texts, stopwords="en", stemmer=self.stemmer, show_progress=False)

    def build(self, skills, threads=0):
        index, self.index = self.bm25s.BM25(), None
        texts = [f"{skill.name} {skill.description} {skill.body()}" for skill in skills]
        index.index(self._tokens(texts), show_progress=False)
        index.save(self.folder, corpus=[{"id": skill.id} for skill in skills], show_progress=False)

    def update(self, edited, skills):
        """It cannot change one document."""
        self.build(skills)

    def search(self, query):
        self.index = self.index or self.bm25s.BM25.load(self.folder, mmap=True, load_corpus=True, show_progress=False)
        limit = min(LIMIT, self.index.scores["num_docs"])
        documents, _ = self.index.retrieve(self._tokens([query]), k=limit, show_progress=False)
        return [document["id"] for document in documents[0]]


PEERS = {"tantivy": Tantivy, "SQLite FTS5": Fts5, "bm25s": Bm25s}

if __name__ == "__main__":
    peer, folder, query = sys.argv[1:]
    print(PEERS[peer](folder).search(query)[0])
