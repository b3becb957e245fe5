//! The generated code of the `eval` world.

whorl_types::bindings!("whorl:eval/eval", {
    "whorl:types/common@0.1.0": common,
    "whorl:types/settings@0.1.0": settings,
    "whorl:types/documents@0.1.0": documents,
    "whorl:types/answers@0.1.0": answers,
    "whorl:types/calls@0.1.0": calls,
    "whorl:types/questions@0.1.0": questions,
    "whorl:types/records@0.1.0": records,
    "whorl:types/leases@0.1.0": leases,
}, {
    "whorl:types/definitions@0.1.0": whorl_definitions::wit,
    "whorl:types/runs@0.1.0": whorl_definitions::wit,
    "whorl:types/evals@0.1.0": whorl_evals::wit,
});
