//! One scan or profile across many machines, on Apache Ballista.
