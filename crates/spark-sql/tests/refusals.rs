//! What cannot run is refused with its place and its cause, and no text exhausts the stack.

use fieldwarden_spark_sql::budget::Budget;
use fieldwarden_spark_sql::{MAX_DEPTH, MAX_LENGTH, session_builder};

use crate::support::{numbered, orders, verdicts};

fn refusal(sql: &str) -> String {
    verdicts(sql).expect_err(sql)
}

#[test]
fn a_refusal_gives_the_place_the_cause_and_the_nearest_name() {
    let cases = [
        ("qty > 0 AND\n  prise > 1", "line 2, column 3: unknown column `prise`; the nearest is `price`"),
        ("address.cty = ''", "line 1, column 9: unknown member `cty`; the nearest is `city`"),
        ("lenght(name) > 0", "line 1, column 1: unknown function `lenght`; the nearest is `length`"),
        ("cast(qty AS BIGNT) > 0", "line 1, column 13: unknown type `BIGNT`; the nearest is `bigint`"),
        ("id IN (SELECT 1 FROM customer)", "line 1, column 22: unknown table `customer`; the nearest is `customers`"),
        ("order_date > 20240101", "line 1, column 12: date cannot be compared with int"),
        ("qty >", "line 1, column 6: expected an expression, but the text ends"),
        ("qty > 0) OR (true", "line 1, column 8: expected the end of the text, but found )"),
        ("name = 'a", "line 1, column 8: this string never ends"),
        ("name RLIKE '('", "line 1, column 6: rlike: invalid pattern: a ( is never closed"),
        ("EXISTS (SELECT 1 FROM (SELECT 1 + ) t)", "line 1, column 35: expected an expression, but found )"),
    ];
    for (sql, message) in cases {
        assert_eq!(refusal(sql), message);
    }
}

#[test]
fn nothing_reaches_outside_the_data() {
    let cases = [
        ("true; DROP TABLE customers", "semicolon"),
        ("EXISTS (SELECT 1 FROM parquet.`orders.parquet`)", "unknown table"),
        ("EXISTS (SELECT 1 FROM 'orders.parquet')", "unknown table"),
        ("EXISTS (SELECT 1 FROM read_files('orders.parquet'))", "unknown generator"),
        ("EXISTS (WITH a AS (SELECT 1) DELETE FROM customers)", "only SELECT and VALUES"),
        ("reflect('java.lang.Math', 'abs', 1) = '1'", "unknown function"),
    ];
    for (sql, cause) in cases {
        assert!(refusal(sql).contains(cause), "{sql}: {}", refusal(sql));
    }
}

fn nested(before: &str, inside: &str, after: &str, times: usize) -> String {
    format!("{}{inside}{}", before.repeat(times), after.repeat(times))
}

#[test]
fn text_past_the_limits_is_refused() {
    assert!(refusal(&nested(" ", "true", "", MAX_LENGTH)).contains("longer than"));
    let shapes = [("(", ")"), ("NOT ", ""), ("- ", ""), ("", " + 1"), ("", "[0]"), ("CASE WHEN ", " THEN 1 END")];
    for (before, after) in shapes {
        assert!(refusal(&nested(before, "qty", after, 4000)).contains("nested too deeply"), "{before}{after}");
    }
    let growing = [
        nested("(", "qty", &format!("{})", " + 1".repeat(40)), 45),
        nested("(", "active", " BETWEEN false AND true)", 40),
        nested("id IN (SELECT id FROM _qualytics_self WHERE ", "true", ")", 30),
        nested("EXISTS (SELECT * FROM ", &nested("(((SELECT * FROM ", "1", ")))", 25), ")", 1),
        format!("EXISTS ({})", nested("", "SELECT 1", " UNION SELECT 1", 3000)),
    ];
    for sql in growing {
        assert!(["too deeply", "too large", "more than"].iter().any(|cause| refusal(&sql).contains(cause)), "{sql}");
    }
}

#[test]
fn a_query_that_doubles_its_columns_is_refused() {
    let steps: Vec<_> = (1..=40).map(|n| format!("t{n} AS (SELECT *, * FROM t{})", n - 1)).collect();
    let sql = format!("EXISTS (WITH t0 AS (SELECT 1), {} SELECT 1 FROM t40)", steps.join(", "));
    assert!(refusal(&sql).contains("more than 20000 columns"), "{}", refusal(&sql));
}

#[tokio::test]
async fn the_optimizer_keeps_to_the_budget() {
    let (state, plan) = (session_builder().build(), numbered(&orders()));
    let unoptimized = state.query_planner().clone();
    let budget = Budget::stoppable();
    budget.stop();
    let logical = budget.enter(|| state.optimize(&plan)).unwrap_err();
    let mut planning = unoptimized.create_physical_plan(&plan, &state);
    let physical = std::future::poll_fn(|context| budget.enter(|| planning.as_mut().poll(context))).await.unwrap_err();
    assert!([logical, physical].iter().all(|error| error.to_string().contains("The work was stopped")));
}

/// Tests run on threads with 2 MB of stack, as scans do.
#[test]
fn the_deepest_and_longest_texts_that_are_allowed_run() {
    let expected = verdicts("qty = 1").unwrap();
    let deepest = [
        nested("coalesce(", "qty", ", NULL)", MAX_DEPTH - 5) + " = 1",
        nested("", "qty", " + '0'", MAX_DEPTH - 5) + " = 1",
        nested("exists(array(1), x -> ", "qty = 1", ")", MAX_DEPTH / 2 - 5),
        nested("qty = 1 OR ", "qty = 1", "", 3000),
        nested("(SELECT ", "qty = 1", ")", 6),
        nested("", "qty = 1", " AND EXISTS (SELECT 1 FROM customers WHERE cust_id % 2 = id % 2)", 40),
    ];
    for sql in deepest {
        assert_eq!(verdicts(&sql).as_ref(), Ok(&expected), "{}", &sql[..30]);
    }
}
