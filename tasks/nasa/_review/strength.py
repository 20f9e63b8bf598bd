"""The calculations of the loads that the flow puts on the line, its flange, its anchor and the pump."""

from .quantities import Calculation

_ELASTIC = "The line stretches as a thin elastic hoop whose diameter is the bore. Neglect axial and Poisson effects."
_THIN = "p_x*D_m/(2*s_w)"
_THICK = "p_x*((D_m + 2*s_w)^2 + D_m^2)/((D_m + 2*s_w)^2 - D_m^2)"
_EULER = "pi*d_t^2/4*pi^2*E_t/lam^2"
_JOHNSON = "pi*d_t^2/4*(S_t - (S_t*lam/(2*pi))^2/E_t)"

# fmt: off
PRESSURE = [
    Calculation("a", "m/s", "wave speed in the main line",
        f"The oil is compressible. {_ELASTIC}",
        "sqrt(E_o/rho/(1 + E_o*D_m/(E_w*s_w)))", ("sqrt(E_o/rho)", "sqrt(E_o/rho)/(1 + E_o*D_m/(E_w*s_w))"),
        guises=("1/sqrt(rho*(1/E_o + D_m/(E_w*s_w)))",), may_be_given=True),
    Calculation("t_r", "ms", "time for a wave to return to the trip valve", "The accumulator reflects it.",
        "2*L_v/a", ("L_v/a", "4*L_v/a")),
    Calculation("dp_w", "kPa", "peak surge at the trip valve",
        "The flow through the valve falls linearly to zero over the closing time, and the accumulator holds its "
        "pressure. Use elastic water-hammer theory without friction, and the wave's return time as found.",
        "rho*a*V_m", ("rho*a*V_m", "rho*a*V_m*t_r/t_v", "rho*a*V_m*t_r/(2*t_v)"),
        when="t_v < t_r", otherwise="rho*a*V_m*t_r/t_v", may_be_given=True),
    Calculation("dp_b", "kPa", "pressure rise of blocked-in oil",
        f"The oil warms and the wall does not. {_ELASTIC}",
        "beta*dT_b/(1/E_o + D_m/(E_w*s_w))", ("beta*dT_b*E_o", "3*beta*dT_b/(1/E_o + D_m/(E_w*s_w))"),
        guises=("beta*dT_b*E_o*E_w*s_w/(E_w*s_w + E_o*D_m)",), may_be_given=True),
    Calculation("p_o", "kPa", "operating pressure at the pump's outlet, gauge", "Neglect velocity heads.",
        "p_t - rho*g*z_s - dp_s + dp_p", ("p_t + p_atm - rho*g*z_s - dp_s + dp_p", "p_t + rho*g*z_s - dp_s + dp_p"),
        may_be_given=True),
    Calculation("p_x", "kPa", "design pressure of the main line, gauge",
        "Either the surge or the blocked-in rise adds to the operating pressure, never both. The worse case governs.",
        "p_o + dp_w", ("p_o + dp_w", "p_o + dp_b", "p_o + dp_w + dp_b"),
        when="dp_b < dp_w", otherwise="p_o + dp_b", may_be_given=True),
    Calculation("s_h", "MPa", "hoop stress at the design pressure",
        "If the bore exceeds 20 wall thicknesses, use the thin-wall formula with the bore as the diameter. Otherwise "
        "use Lamé's stress at the bore.",
        _THIN, (_THIN, _THICK, "p_x*D_m/(4*s_w)", "p_x*D_m/s_w"), when="20*s_w < D_m", otherwise=_THICK),
    Calculation("RF_hoop", "", "reserve factor on hoop stress", "The stress may reach its allowable value.",
        "S_hoop/s_h"),
    Calculation("w", "N/m", "weight of the main line per length", "The line is bare, and full of oil.",
        "g*pi/4*(rho_w*((D_m + 2*s_w)^2 - D_m^2) + rho*D_m^2)",
        ("g*pi/4*rho_w*((D_m + 2*s_w)^2 - D_m^2)", "g*pi/4*(rho_w*((D_m + s_w)^2 - D_m^2) + rho*D_m^2)"),
        guises=("g*pi*(rho_w*s_w*(D_m + s_w) + rho*D_m^2/4)",), may_be_given=True),
    Calculation("Z", "cm³", "elastic section modulus of the main line in bending", "Use the exact annulus.",
        "pi*((D_m + 2*s_w)^4 - D_m^4)/(32*(D_m + 2*s_w))",
        ("pi*((D_m + 2*s_w)^4 - D_m^4)/(16*(D_m + 2*s_w))", "pi*(D_m^4 - (D_m - 2*s_w)^4)/(32*D_m)"),
        guises=("pi*((D_m/2 + s_w)^4 - (D_m/2)^4)/(2*D_m + 4*s_w)",), may_be_given=True),
    Calculation("s_l", "MPa", "greatest longitudinal stress",
        "A simply supported span bends under its weight, and the design pressure on closed ends loads the exact "
        "area of the wall.",
        "w*L_h^2/(8*Z) + p_x*D_m^2/(4*s_w*(D_m + s_w))",
        ("w*L_h^2/(12*Z) + p_x*D_m^2/(4*s_w*(D_m + s_w))", "w*L_h^2/(8*Z) + p_x*D_m^2/(2*s_w*(D_m + s_w))"),
        guises=("w*(L_h/2)^2/(2*Z) + p_x/((1 + 2*s_w/D_m)^2 - 1)",)),
    Calculation("RF_span", "", "reserve factor of the span", "The stress may reach its allowable value.", "S_long/s_l"),
]

JOINTS = [
    Calculation("F_e", "kN", "external tension on each bolt of the flange",
        "The design pressure acts out to the sealing diameter, and the bolts share its force equally.",
        "p_x*pi*d_g^2/(4*N_b)", ("p_x*pi*d_g^2/N_b", "p_x*pi*D_m^2/(4*N_b)", "(p_x + p_atm)*pi*d_g^2/(4*N_b)"),
        guises=("p_x*pi*(d_g/2)^2/N_b",)),
    Calculation("F_i", "kN", "least preload of a bolt at assembly",
        "Torque is nut factor times diameter times preload. Take the worst case of both scatters.",
        "M_b*(1 - u_b)/(K_hi*d_b)", ("M_b*(1 - u_b)/(K_lo*d_b)", "M_b/(K_hi*d_b)", "M_b*(1 - u_b)/(K_hi*d_b/2)"),
        may_be_given=True),
    Calculation("F_t", "kN", "preload that a bolt loses at the coldest start",
        "Bolt and flange are linear springs, and cool alike over the grip.",
        "k_b*k_f/(k_b + k_f)*L_g*(al_f - al_b)*dT_c",
        ("k_b*L_g*(al_f - al_b)*dT_c", "k_b*k_f/(k_b + k_f)*L_g*al_f*dT_c"),
        guises=("L_g*(al_f - al_b)*dT_c/(1/k_b + 1/k_f)",), may_be_given=True),
    Calculation("F_g", "kN", "external tension per bolt that opens the flange at the coldest start",
        "The joint is linear, and the tension is applied under the head and the nut.",
        "(F_i - F_t)/(1 - k_b/(k_b + k_f))",
        ("F_i/(1 - k_b/(k_b + k_f))", "F_i - F_t", "(F_i - F_t)/(1 - k_f/(k_b + k_f))"),
        guises=("(F_i - F_t)*(1 + k_b/k_f)",)),
    Calculation("RF_flange", "", "reserve factor against gapping",
        "The flange must stay shut under the external tension times its factor.", "F_g/(SF_g*F_e)", ("F_g/F_e",)),
    Calculation("F_l", "kN", "thrust on a right-angle elbow of the main line",
        "Slip joints of the line's bore on both legs carry no force. The oil is at rest, at the design pressure.",
        "sqrt(2)*p_x*pi*D_m^2/4", ("2*p_x*pi*D_m^2/4", "p_x*pi*D_m^2/4", "sqrt(2)*p_x*pi*D_m^2"),
        guises=("2*sin(pi/4)*p_x*pi*(D_m/2)^2",), may_be_given=True),
    Calculation("F_p", "kN", "compression in each of the elbow's struts",
        "Two struts, in one plane with the thrust and one on each side of it, carry it by axial force alone.",
        "F_l/(2*cos(phi))", ("F_l/(2*sin(phi))", "F_l*cos(phi)/2", "F_l/2")),
    Calculation("lam", "", "slenderness of a strut",
        "It is the effective length over the radius of gyration of the solid round bar.",
        "K_t*L_t/(d_t/4)", ("K_t*L_t/(d_t/2)", "L_t/(d_t/4)", "K_t*L_t/(d_t/sqrt(8))"),
        guises=("K_t*L_t/sqrt((pi*d_t^4/64)/(pi*d_t^2/4))",)),
    Calculation("F_c", "kN", "buckling load of a strut",
        "Euler's formula holds where it gives less than half the yield strength, and Johnson's parabola elsewhere.",
        _JOHNSON, (_JOHNSON, _EULER, "pi*d_t^2/4*S_t"), when="lam < pi*sqrt(2*E_t/S_t)", otherwise=_EULER),
    Calculation("RF_strut", "", "reserve factor against buckling",
        "A strut must bear its compression times its factor.", "F_c/(SF_t*F_p)", ("F_c/F_p",)),
]

MACHINE = [
    Calculation("F_r", "kN", "radial thrust on the impeller",
        "It is the coefficient times the pump's pressure rise times the outlet's projected area, diameter by width.",
        "K_r*dp_p*d_i*b_i", ("K_r*dp_p*pi*d_i*b_i", "K_r*dp_p*d_i/2*b_i"), may_be_given=True),
    Calculation("F_b", "kN", "load on the nearer bearing",
        "The shaft is simply supported by its two bearings, and only the radial thrust loads it.",
        "F_r*(x_i + x_b)/x_b", ("F_r*x_i/x_b", "F_r*x_b/(x_i + x_b)"), guises=("F_r + F_r*x_i/x_b",)),
    Calculation("t_b", "h", "basic rating life of the nearer bearing",
        "It is a ball bearing, with no life adjustments.",
        "1e6*(C_b/F_b)^3/n_p", ("1e6*(C_b/F_b)^(10/3)/n_p",)),
    Calculation("t_b", "h", "basic rating life of the nearer bearing",
        "It is a roller bearing (exponent 10/3), with no life adjustments.",
        "1e6*(C_b/F_b)^(10/3)/n_p", ("1e6*(C_b/F_b)^3/n_p",)),
    Calculation("RF_bearing", "", "reserve factor on bearing life", "It is a ratio of lives.", "t_b/t_s"),
    Calculation("f_k", "Hz", "undamped natural frequency of the skid",
        "The rigid skid moves vertically on equal mounts in parallel.",
        "sqrt(N_k*k_k/m_k)/(2*pi)", ("sqrt(k_k/m_k)/(2*pi)", "sqrt(N_k*k_k/(m_k*g))/(2*pi)"),
        guises=("sqrt(g/(m_k*g/(N_k*k_k)))/(2*pi)",), may_be_given=True),
    Calculation("F_u", "N", "rotating force of the rotor's unbalance", "The rotor turns at the pump's speed.",
        "u_r*(2*pi*n_p)^2", ("u_r*(2*pi*n_p)^2/2", "u_r*(pi*n_p)^2"), may_be_given=True),
    Calculation("F_d", "N", "amplitude of force on the floor",
        "The unbalance drives the skid's vertical motion, which is viscously damped. The function `transmitted` is "
        "the textbook transmissibility for a frequency ratio and a damping ratio.",
        "F_u*transmitted(n_p/f_k, zeta)", ("F_u*transmitted(n_p/f_k, 0)", "F_u*transmitted(n_p/f_k, 2*zeta)")),
    Calculation("RF_floor", "", "reserve factor on floor vibration", "The force may reach its allowable value.",
        "F_a/F_d"),
]
# fmt: on
