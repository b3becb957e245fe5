//! Tells heavy requests from light ones, by the routes of a Spin manifest.

/// How much work a request may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weight {
    /// It mostly waits, so it can share an instance and the threads that serve sockets.
    Light,
    /// It may compute for seconds, so it runs apart from all others.
    Heavy,
}

/// Routes in Spin's syntax, where `:name` stands for one segment and a last `...` for any number.
pub struct Routes(Vec<(Vec<Segment>, Weight)>);

/// In order of precedence.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment {
    Literal(String),
    Parameter,
    Rest,
}

impl Routes {
    /// Their order does not matter. As on Spin, the most specific route that matches decides.
    pub fn new<'a>(routes: impl IntoIterator<Item = (&'a str, Weight)>) -> Self {
        let parse = |(route, weight)| {
            (
                segments(route).map(Segment::parse).collect::<Vec<_>>(),
                weight,
            )
        };
        let mut routes: Vec<_> = routes.into_iter().map(parse).collect();
        routes.sort_by(|(first, _), (second, _)| first.cmp(second));
        Self(routes)
    }

    /// The weight of a request to this path, which is light if no route matches.
    pub fn weight(&self, path: &str) -> Weight {
        let found = self.0.iter().find(|(route, _)| matches(route, path));
        found.map_or(Weight::Light, |(_, weight)| *weight)
    }
}

impl Segment {
    fn parse(text: &str) -> Self {
        match text {
            "..." => Self::Rest,
            _ if text.starts_with(':') => Self::Parameter,
            _ => Self::Literal(text.to_owned()),
        }
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn matches(route: &[Segment], path: &str) -> bool {
    let mut path = segments(path);
    for wanted in route {
        match (wanted, path.next()) {
            (Segment::Rest, _) => return true,
            (Segment::Parameter, Some(_)) => {}
            (Segment::Literal(literal), Some(segment)) if literal == segment => {}
            _ => return false,
        }
    }
    path.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::Weight::{Heavy, Light};
    use super::*;

    #[test]
    fn the_most_specific_route_decides() {
        let routes = Routes::new([
            ("/...", Light),
            ("/files/...", Heavy),
            ("/files/:id/name", Light),
            ("/scan", Heavy),
        ]);
        for (path, weight) in [
            ("/", Light),
            ("/files", Heavy),
            ("/files/a", Heavy),
            ("/files/a/name", Light),
            ("/files/a/name/more", Heavy),
            ("/scan", Heavy),
            ("/scan/more", Light),
            ("/scanner", Light),
        ] {
            assert_eq!(routes.weight(path), weight, "{path}");
        }
    }
}
