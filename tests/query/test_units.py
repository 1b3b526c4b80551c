"""Units and scales that a header, a row or a quantity node states, or that nothing does."""

import pytest

from kbqa.query import sparql

FILES = {
    "people.csv": """name,height,age,mass,share,minutes played,nap_min,duration_min,wait_min,wait_max,fee
Ada,172,31,55,0.1,45,1,15,1,3,5
Bo,181,58,80,0.25,900,2,90,2,4,30
""",
    "firms.csv": """name,revenue ($m),cost ($k),tax ($),debt,staff (thousands),score (a),score (b),price (CAD)
Acme,12,900,600000,4,2,1,2,$10
Borex,3,500,100,5,1,4,3,$200
Cato,40,100,200000,6,8,5,6,5
""",
    "payments.csv": """name,amount,refund,currency,quantity,unit,rate,floor
Di,10,1,USD,2,kg,1,1
Ed,2000,,JPY,500,g,0.01,2
Flo,30,40,USD,1,kg,1,3
Gus,10,2,EUR,3,kg,2,4
""",
    "loans.csv": "name,markup,charge (%)\nL1,10%,0.2\nL2,5%,0.4\nL3,20%,1.5\n",
    "beds.csv": "name,size,unit\nB1,2,ICU\nB2,3,Maternity\n",
    "ships.ttl": """@prefix : <http://example.org/> . @prefix s: <https://schema.org/> .
@prefix q: <http://qudt.org/schema/qudt/> . @prefix u: <http://qudt.org/vocab/unit/> .
:Alba a :Ship; :draught [ q:numericValue 9; q:unit u:M ]; :load [ s:value 2; s:unitText "tonnes" ];
    :hold [ s:value 7; s:unitCode "TNE" ] .
:Borea a :Ship; :draught [ q:numericValue 20; q:unit u:FT ]; :load [ s:value 1500; s:unitCode "KGM" ];
    :hold [ s:value 7; s:unitCode "KGM" ] .
""",
}


@pytest.fixture(scope="module")
def graph(graph_of):
    return graph_of(FILES)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('person.where(duration_min > v("1 hour"))', "Bo"),
        ("sum(person, wait_min)", "3"),
        ('person.where(minutes_played > v("2 hours"))', "Bo"),
        ('person.where(height < v("200 cm"))', "Ada; Bo"),
        ('person.where(age > v("18 years"))', "Ada; Bo"),
        ('person.where(age < v("100 years"))', "Ada; Bo"),
        ('person.where(mass < v("100 kg"))', "Ada; Bo"),
        ('person.where(fee < v("$5000"))', "Ada; Bo"),
        ('person.where(fee < v("50 pounds"))', "Ada; Bo"),
        ('sum(person, mass) > v("130 kg")', "yes"),
        ('firm.where(tax > v("0.5m"))', "Acme"),
        ('firm.where(revenue_m > v("5m"))', "Acme; Cato"),
        ('person.where(fee < v("1m"))', "Ada; Bo"),
        ('person.where(height > v("175m"))', "Bo"),
        ("firm.where(cost_k > revenue_m)", ""),
        ("firm.where(cost_k > tax)", "Acme; Borex"),
        ('firm.where(revenue_m > v("$5000"))', "Acme; Borex; Cato"),
        ('firm.where(revenue_m > v("$5 million"))', "Acme; Cato"),
        ("firm.where(revenue_m > 5)", "Acme; Cato"),
        ("firm.where(revenue_m - cost_k > 0)", "Acme; Borex; Cato"),
        ("firm.where(score_a > score_b)", "Borex"),
        ("sum(firm, revenue_m)", "55 million USD"),
        ("sum(firm, revenue_m - cost_k)", "53500000 USD"),
        ('"Acme".cost_k / "Acme".revenue_m', "0.075"),
        ('"Acme".revenue_m / "Acme".staff_thousands', "6000 USD"),
        ('"Acme".tax * "Acme".staff_thousands', "1200000000 USD"),
        ('"Acme".revenue_m * 2', "24 million USD"),
        ("sum(firm, price_cad)", "215 CAD"),
        ("payment.group(currency).select(key, sum(it, amount))", "EUR, 10 EUR; JPY, 2000 JPY; USD, 40 USD"),
        ("payment.group(currency).select(key, max(it, amount))", "EUR, 10 EUR; JPY, 2000 JPY; USD, 30 USD"),
        ('payment.where(currency == "USD").top(amount)', "Flo"),
        ("payment.where(amount > 20)", "Ed; Flo"),
        ("payment.where(refund > amount)", "Flo"),
        ("payment.select(amount - sum(union(refund, 0)))", "-10 USD; 2000 JPY; 8 EUR; 9 USD"),
        ("payment.select(amount * quantity)", "1000000 JPY; 20 USD; 30 EUR; 30 USD"),
        ("sum(payment, amount * rate)", "80"),
        ("sum(payment, floor)", "10"),
        ("sum(payment, quantity)", "6.5 kg"),
        ("sum(bed, size)", "5"),
        ("loan.where(markup > 10)", "L3"),
        ("loan.where(charge > 0.5)", "L3"),
        ("ship.top(draught.numeric_value)", "Alba"),
        ("ship.top(load.value)", "Alba"),
        ('ship.where(load.value > v("1600 kg"))', "Alba"),
    ],
)
def test_stated_units_and_scales_are_applied(graph, query, expected):
    assert graph.answers(query) == expected


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ('"Ada".height > v("2 m")', "states no unit"),
        ('person.where(height > v("6 ft"))', "states no unit"),
        ('person.where(mass > v("150 lb"))', "states no unit"),
        ('person.where(share > v("20%"))', "states no unit"),
        ("loan.where(markup > 0.1)", "Write 10% or 0.1%"),
        ("loan.where(markup == 0.05)", "Write 5% or 0.05%"),
        ('firm.where(cost_k > v("$600"))', 'Write "600 thousand USD"'),
        ('firm.where(revenue_m > v("5 million EUR"))', "different units"),
        ("firm.where(debt > revenue_m)", "states no scale"),
        ("firm.where(revenue_m - cost_k > 5)", "Give its unit"),
        ("firm.where(revenue_m * 2 > 5000000)", "in millions"),
        ("sum(payment, amount)", "different units"),
        ("sum(payment, amount * quantity)", "different units"),
        ("max(payment, amount)", "different units"),
        ("payment.top(amount)", "different units"),
        ('payment.where(amount > v("$20"))', "different units"),
        ('payment.where(amount > "Di".amount)', "different units"),
        ('max(union("Di", "Gus").amount)', "different units"),
        ('max(union("Di".amount, "Ed".amount))', "different units"),
    ],
)
def test_what_the_units_leave_open_is_declined(graph, query, reason):
    assert reason in graph.reason(query)


def test_equal_numbers_in_two_units_are_two_amounts(graph):
    result = graph.executor.run(graph.tree("sum(ship, hold.value)"))
    assert result.rows[0].first.label == "7007"
    assert sparql.render(result, graph.executor) is None
