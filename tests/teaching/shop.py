"""A small invented shop, as a SQLite database that also gives the right answers."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from random import Random

from kbqa.notation.reading import read_query
from kbqa.query.execution import Executor
from kbqa.tree_json.writing import to_json

SCHEMA = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, city TEXT);
CREATE TABLE employees (
    id INTEGER PRIMARY KEY, name TEXT, zq7 DATE, salary INTEGER, bonus INTEGER,
    manager_id INTEGER REFERENCES employees);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category TEXT, cost REAL);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers,
    employee_id INTEGER REFERENCES employees,
    order_date DATE, required_date DATE, shipped_date DATE, freight REAL);
CREATE TABLE order_lines (
    id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, product_id INTEGER REFERENCES products,
    unit_price REAL, quantity INTEGER);
"""
CUSTOMERS = {
    "Alder Foods": ("UK", "Leeds"),
    "Birch Market": ("UK", "Bath"),
    "Cedar Deli": ("Germany", "Bonn"),
    "Damson Stores": ("Germany", "Kiel"),
    "Elm Grocers": ("France", "Lyon"),
    "Fir Traders": ("Norway", "Oslo"),
    "Gorse Kitchen": ("Spain", "Vigo"),
    "Hazel Pantry": ("UK", "York"),
}
EMPLOYEES = {
    "Ida Voss": None,
    "Omar Reyes": 1,
    "Lena Brandt": 1,
    "Tom Okafor": 2,
    "Mia Lund": 2,
    "Ravi Nair": 2,
    "Sofia Marin": 3,
}
PRODUCTS = ["Chai", "Tofu", "Pesto", "Marzipan", "Cider", "Brie", "Fudge", "Miso", "Espresso"]


def write_shop(path, change=""):
    random = Random(4)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA)

        def insert(table, *cells):
            db.execute(f"INSERT INTO {table} VALUES (NULL{', ?' * len(cells)})", cells)

        for name, place in CUSTOMERS.items():
            insert("customers", name, *place)
        for at, (name, manager) in enumerate(EMPLOYEES.items()):
            born = date(1961, 3, 4) + timedelta(997 * at)
            insert("employees", name, str(born), 9100 - 730 * at, 150 + 35 * at, manager)
        for at, name in enumerate(PRODUCTS):
            insert("products", name, ["Drinks", "Sweets", "Savoury"][at % 3], 1.25 + at / 2)
        for order in range(1, 41):
            day = date(1996, 7, 1) + timedelta(19 * order)
            days = (str(day + timedelta(each)) for each in (0, 14, random.randint(3, 22)))
            insert("orders", random.randint(1, 8), random.randint(1, 7), *days, random.randint(40, 900) / 4)
            for product in random.sample(range(1, 10), random.randint(1, 3)):
                insert("order_lines", order, product, random.randint(24, 120) / 4, random.randint(1, 20))
        db.executescript(change)
    return path


def labels(reply):
    return sorted(each.label for each in reply.answers)


def teach_notation(kb, question, notation, **options):
    with kb.store.snapshot() as graph:
        tree = to_json(read_query(notation, graph), Executor(graph))
    return kb.teach(question, tree=tree, **options)
