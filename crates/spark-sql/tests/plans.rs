//! What the engine relies on: the fields that are read, the shape of plans, aggregates and whole queries.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow::util::display::array_value_to_string;
use datafusion::execution::memory_pool::{
    FairSpillPool, GreedyMemoryPool, MemoryConsumer, MemoryPool, MemoryReservation,
};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::physical_plan::displayable;
use datafusion::prelude::SessionContext;
use fieldwarden_spark_sql::{parse, plan_query, session_builder};

use crate::support::{evaluate, numbered, orders, run, run_in, scope, verdicts};

#[test]
fn only_the_fields_that_matter_are_read() {
    let cases = [
        ("items[0].QTY > size(items) AND address.geo.lon > 0", "items.qty address.geo.lon", ""),
        ("exists(items, i -> i.price > qty)", "items.price qty", ""),
        ("size(filter(items, i -> i.qty > 0)) > 0", "items", ""),
        ("size(items) > 0 OR address IS NULL OR attrs.size IS NULL", "attrs", "items address"),
        ("EXISTS (SELECT 1 FROM customers WHERE country = address.country AND cust_id > 0)", "address.Country", ""),
    ];
    for (sql, whole, outlines) in cases {
        let compiled = parse(sql).unwrap().compile(&scope(&orders())).unwrap();
        let found = [compiled.fields(), compiled.outline_fields()];
        let found = found.map(|paths| paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "));
        assert_eq!(found, [whole, outlines], "{sql}");
    }
}

#[test]
fn a_random_draw_is_not_deterministic() {
    let deterministic = |sql| parse(sql).unwrap().compile(&scope(&orders())).unwrap().is_deterministic();
    assert!(deterministic("qty > 1") && !deterministic("exists(nums, n -> rand() > n)"));
}

#[test]
fn in_a_subquery_is_three_valued_wherever_it_stands() {
    let found = verdicts("(id IN (SELECT * FROM VALUES (1), (NULL))) IS NULL").unwrap();
    assert_eq!(found[..2], [Some(false), Some(true)]);
}

/// Both make the work grow with the square of the rows, or keep it from spilling.
#[test]
fn equalities_need_neither_loops_nor_hash_joins() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for sql in [
        "parent_id IN (SELECT o.id FROM _qualytics_self o WHERE lower(o.status) = lower(_row.status))",
        "EXISTS (SELECT 1 FROM _qualytics_self o WHERE o.score = _row.score AND o.id <> _row.id AND _row.active)",
        "price > (SELECT avg(price) FROM _qualytics_self o WHERE o.tags = _row.tags AND o.id < _row.id)",
        "(SELECT tier FROM customers WHERE cust_id = customer_id ORDER BY signup_date LIMIT 1) = 'gold'",
        "EXISTS (SELECT 1 FROM customers a, customers b WHERE a.referrer_id = b.cust_id AND b.cust_id = id)",
    ] {
        let plan = parse(sql).unwrap().compile(&scope(&orders())).unwrap().plan(numbered(&orders()), "row id").unwrap();
        let plan = runtime.block_on(session_builder().build().create_physical_plan(&plan)).unwrap();
        let text = displayable(plan.as_ref()).indent(false).to_string();
        let unwanted = ["NestedLoopJoin", "CrossJoin", "HashJoin"].iter().any(|join| text.contains(join));
        assert!(text.contains("SortMergeJoin") && !unwanted, "{sql}\n{text}");
    }
}

#[test]
fn subqueries_hold_over_many_batches() {
    const ROWS: i64 = 30_000;
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS));
    let batch = RecordBatch::try_from_iter_with_nullable([("id", ids, true)]).unwrap();
    let true_rows = |sql: &str| arrow::array::as_boolean_array(&evaluate(sql, &batch).unwrap()).true_count() as i64;
    assert_eq!(true_rows("id IN (SELECT id * 3 FROM _qualytics_self)"), ROWS / 3);
    assert_eq!(
        true_rows("EXISTS (SELECT 1 FROM _qualytics_self o WHERE o.id % 2 = _row.id % 2 AND o.id > _row.id)"),
        ROWS - 2
    );
    assert_eq!(
        true_rows("(SELECT count(*) FROM _qualytics_self o WHERE o.id div 3 = _row.id div 3 AND o.id < _row.id) = 0"),
        ROWS / 3
    );
}

/// A copy for each row would come to gigabytes.
#[test]
fn an_array_of_all_values_is_not_repeated_for_each_row() {
    const ROWS: usize = 20_000;
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS as i64));
    let batch = RecordBatch::try_from_iter_with_nullable([("id", ids, true)]).unwrap();
    for sql in [
        "id < (SELECT median(id) FROM _qualytics_self)",
        "id < (SELECT median(o.id) FROM _qualytics_self o WHERE o.id % 2 = _row.id % 2)",
        "array_contains((SELECT collect_set(id * 2) FROM _qualytics_self), id)",
        "id IN (SELECT id FROM (SELECT id, median(id) OVER () AS middle FROM _qualytics_self) WHERE id < middle)",
    ] {
        assert_eq!(arrow::array::as_boolean_array(&evaluate(sql, &batch).unwrap()).true_count(), ROWS / 2, "{sql}");
    }
}

/// As in the engine, what cannot spill has its own pool. In a shared one, chance decides if the sorts leave it any room.
#[derive(Debug)]
struct TwoPools(FairSpillPool, GreedyMemoryPool);

impl TwoPools {
    fn of(&self, consumer: &MemoryConsumer) -> &dyn MemoryPool {
        if consumer.can_spill() { &self.0 } else { &self.1 }
    }
}

impl std::fmt::Display for TwoPools {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl MemoryPool for TwoPools {
    fn name(&self) -> &str {
        "two pools"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.of(consumer).register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.of(consumer).unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        self.of(reservation.consumer()).grow(reservation, bytes);
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        self.of(reservation.consumer()).shrink(reservation, bytes);
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> datafusion::error::Result<()> {
        self.of(reservation.consumer()).try_grow(reservation, bytes)
    }

    fn reserved(&self) -> usize {
        self.0.reserved() + self.1.reserved()
    }
}

#[test]
fn a_join_larger_than_memory_spills() {
    let keys = (0..40_000).map(|number| format!("{number}{}", " ".repeat(1000)));
    let keys: ArrayRef = Arc::new(StringArray::from_iter_values(keys));
    let batch = RecordBatch::try_from_iter_with_nullable([("key", keys, true)]).unwrap();
    let mut session = session_builder();
    let options = &mut session.config().as_mut().unwrap().options_mut().execution;
    (options.target_partitions, options.sort_spill_reservation_bytes) = (2, 1 << 20);
    let pool = Arc::new(TwoPools(FairSpillPool::new(16 << 20), GreedyMemoryPool::new(16 << 20)));
    // A merge takes memory for each file that it reads, and four sorts may merge at once.
    let runtime = RuntimeEnvBuilder::new().with_max_spill_merge_fan_in(2).with_memory_pool(pool).build_arc().unwrap();
    let session = SessionContext::new_with_state(session.with_runtime_env(runtime).build());
    session.state_ref().write().config_mut().options_mut().set("datafusion.execution.batch_size", "250").unwrap();
    let sql = "EXISTS (SELECT 1 FROM _qualytics_self o WHERE concat('1', o.key) = _row.key)";
    let plan = parse(sql).unwrap().compile(&scope(&batch)).unwrap().plan(numbered(&batch), "row id").unwrap();
    let verdicts = run_in(&session, plan).unwrap();
    let with_a_shorter_twin = (0..40_000).map(|number: u32| number.to_string()).filter(|digits| {
        digits.strip_prefix('1').is_some_and(|rest| rest.parse().is_ok_and(|twin: u32| twin.to_string() == rest))
    });
    assert_eq!(arrow::array::as_boolean_array(verdicts.column(1)).true_count(), with_a_shorter_twin.count());
}

fn rows(batch: &RecordBatch) -> Vec<String> {
    let row =
        |row| batch.columns().iter().map(|column| array_value_to_string(column, row).unwrap()).collect::<Vec<_>>();
    (0..batch.num_rows()).map(|index| row(index).join(" ")).collect()
}

#[test]
fn an_aggregate_expression_gives_one_row() {
    let reduce = |sql: &str, batch: RecordBatch| {
        let plan = parse(sql).unwrap().aggregate(&scope(&batch), numbered(&batch)).map_err(|error| error.message)?;
        run(plan).map(|result| rows(&result).concat())
    };
    assert_eq!(reduce("sum(id) / count(*)", orders()).unwrap(), "20.5");
    assert_eq!(reduce("count(*) + (SELECT count(*) FROM _qualytics_self)", orders().slice(0, 0)).unwrap(), "0");
    assert_eq!(reduce("10", orders().slice(0, 0)).unwrap(), "10");
    assert_eq!(reduce("id + sum(id)", orders()).unwrap_err(), "`id` is neither in GROUP BY nor inside an aggregate");
}

#[test]
fn a_whole_query_keeps_its_names_and_its_order() {
    let scope = scope(&orders());
    let sql = "SELECT id % 3 AS Rest, count(*) n FROM _qualytics_self GROUP BY 1 ORDER BY max(id) DESC";
    let result = run(plan_query(sql, scope.tables, scope.now).unwrap()).unwrap();
    assert_eq!(result.schema().fields().iter().map(|field| field.name()).collect::<Vec<_>>(), ["Rest", "n"]);
    assert_eq!(rows(&result), ["1 14", "0 13", "2 13"]);
}
