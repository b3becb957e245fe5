//! Generated from `wit/host`.

wasmtime::component::bindgen!({
    path: [
        "../../wit/host/variables.wit",
        "../../wit/host/sqlite.wit",
        "../../wit/host/keyvalue.wit",
        "../../wit/host/redis.wit",
        "../../wit/host/postgres.wit",
        "../../wit/host/world.wit",
    ],
    world: "whorl:host/platform",
    imports: {
        // Synchronous for the guest, whose whole instance waits while its thread serves others.
        "spin:sqlite/sqlite.[method]connection.execute": async | trappable,
        default: trappable,
    },
    with: {
        "spin:sqlite/sqlite.connection": crate::sqlite::Connection,
        "spin:redis/redis.connection": ::redis::aio::MultiplexedConnection,
        "spin:postgres/postgres.connection": crate::postgres::Borrowed,
    },
});
