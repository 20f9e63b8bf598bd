"""The calculations of heat and flow. Two of one symbol are alternative designs, of which a report has one."""

from .quantities import Calculation

# fmt: off
LOAD = [
    Calculation("q", "kW", "heat load", "The oil takes up all the losses of a gearbox under test.",
        "P_g*(1/eta_g - 1)", ("P_g*(1 - eta_g)",), guises=("P_g*(1 - eta_g)/eta_g",), may_be_given=True),
    Calculation("q", "kW", "heat load",
        "The oil takes up the net radiation from a grey, flat panel to the black shroud that encloses it.",
        "e_h*sigma*A_h*((T_h + 273.15)^4 - (T_w + 273.15)^4)",
        ("e_h*sigma*A_h*(T_h^4 - T_w^4)", "sigma*A_h*((T_h + 273.15)^4 - (T_w + 273.15)^4)",
         "e_h*sigma*A_h*(T_h + 273.15)^4"), may_be_given=True),
    Calculation("q", "kW", "heat load",
        "A brake stops the flywheel again and again, and the oil takes up its energy, averaged over the cycle.",
        "J*(2*pi*n_f)^2/(2*t_f)", ("J*(2*pi*n_f)^2/t_f",), guises=("2*J*(pi*n_f)^2/t_f",), may_be_given=True),
    Calculation("J", "kg·m²", "moment of inertia of the flywheel", "It is a uniform solid disc.",
        "m_f*(d_f/2)^2/2", ("m_f*d_f^2/2", "m_f*(d_f/2)^2"), guises=("m_f*d_f^2/8",), may_be_given=True),
    Calculation("Q", "L/s", "oil flow", "The flow carries the heat load away at the design temperature rise.",
        "q/(rho*c_p*dT_j)", ("q/(1000*c_p*dT_j)", "q/(rho*4180*dT_j)"), may_be_given=True),
    Calculation("mu", "mPa·s", "dynamic viscosity of the oil in operation",
        "The natural logarithm of the viscosity is a constant plus B over the absolute temperature.",
        "mu_40*exp(B*(1/(T_o + 273.15) - 1/313.15))",
        ("mu_40*exp(B*(1/313.15 - 1/(T_o + 273.15)))", "mu_40*10^(B*(1/(T_o + 273.15) - 1/313.15))"),
        guises=("mu_40/exp(B*(T_o - 40)/(313.15*(T_o + 273.15)))",), may_be_given=True),
    Calculation("mu", "mPa·s", "dynamic viscosity of the oil in operation", "It follows from the kinematic viscosity.",
        "nu*rho", ("nu*1000",), may_be_given=True),
]


def _line(x: str, name: str) -> list[Calculation]:
    haaland = f"(-1.8*log10((e_r/(3.7*D_{x}))^1.11 + 6.9/Re_{x}))^-2"
    return [
        Calculation(f"V_{x}", "m/s", f"mean speed in the {name}", "The line carries the whole flow.",
            f"4*Q/(pi*D_{x}^2)", (f"Q/(pi*D_{x}^2)", f"Q/D_{x}^2"), guises=(f"Q/(pi*(D_{x}/2)^2)",)),
        Calculation(f"Re_{x}", "", f"Reynolds number in the {name}", "It is based on the bore.",
            f"rho*V_{x}*D_{x}/mu", (f"rho*V_{x}*(D_{x}/2)/mu", f"1000*V_{x}*D_{x}/mu")),
        Calculation(f"f_{x}", "", f"Darcy friction factor in the {name}",
            "The flow is fully developed, and laminar below a Reynolds number of 2300. From there on, Haaland's "
            "1/sqrt(f) = -1.8*log10((roughness/(3.7*bore))^1.11 + 6.9/Re) holds.",
            f"64/Re_{x}", (f"64/Re_{x}", f"16/Re_{x}", haaland), when=f"Re_{x} < 2300", otherwise=haaland),
        Calculation(f"dp_{x}", "kPa", f"pressure loss in the {name}", "Wall friction and minor losses both count.",
            f"(f_{x}*L_{x}/D_{x} + K_{x})*rho*V_{x}^2/2",
            (f"(4*f_{x}*L_{x}/D_{x} + K_{x})*rho*V_{x}^2/2", f"f_{x}*L_{x}/D_{x}*rho*V_{x}^2/2",
             f"(f_{x}*L_{x}/D_{x} + K_{x})*rho*V_{x}^2"),
            guises=(f"(f_{x}*L_{x}/(2*D_{x}) + K_{x}/2)*rho*V_{x}^2",), may_be_given=True),
    ]


PUMPING = [
    *_line("m", "main line"),
    *_line("s", "suction line"),
    Calculation("dp_j", "kPa", "pressure loss in the test article and cooler",
        "Their loss coefficient is the same as in their flow test, which used the same oil.",
        "dp_0*(Q/Q_0)^2", ("dp_0*Q/Q_0", "dp_0*(Q_0/Q)^2"), may_be_given=True),
    Calculation("dp_j", "kPa", "pressure loss in the test article and cooler",
        "Only that of the equal metering jets, side by side, counts. They have no approach speed and no recovery.",
        "rho/2*(4*Q/(N_j*C_j*pi*d_j^2))^2", ("rho/2*(4*Q/(N_j*pi*d_j^2))^2", "rho/(2*C_j)*(4*Q/(N_j*pi*d_j^2))^2"),
        guises=("8*rho*(Q/(N_j*C_j*pi))^2/d_j^4",), may_be_given=True),
    Calculation("dp_p", "kPa", "pressure rise of the pump",
        "The loop runs full, and returns below the surface of the tank from which it draws.",
        "dp_s + dp_m + dp_j", ("dp_s + dp_m + dp_j + rho*g*z_h", "dp_s + dp_j"), may_be_given=True),
    Calculation("P_s", "kW", "shaft power of the pump", "The pump delivers the whole flow.",
        "Q*dp_p/eta_p", ("Q*dp_p*eta_p", "Q*dp_p"), may_be_given=True),
    Calculation("RF_motor", "", "reserve factor of the motor", "The rating must cover 1.15 times the shaft power.",
        "P_r/(1.15*P_s)", ("P_r/P_s", "1.15*P_r/P_s")),
    Calculation("I", "A", "line current of the motor", "The three-phase motor drives the pump directly.",
        "P_s/(sqrt(3)*U*pf*eta_m)", ("P_s/(3*U*pf*eta_m)", "P_s/(sqrt(3)*U*eta_m)", "P_s/(sqrt(3)*U*pf)"),
        guises=("P_s/(3*(U/sqrt(3))*pf*eta_m)",), may_be_given=True),
    Calculation("dU", "V", "voltage drop in the motor's cable, line to line",
        "The three phases are balanced. Neglect reactance, and count only the drop in phase with the voltage.",
        "sqrt(3)*I*pf*r_c*L_c/A_c", ("2*I*pf*r_c*L_c/A_c", "I*pf*r_c*L_c/A_c", "sqrt(3)*I*pf*r_c*2*L_c/A_c")),
    Calculation("RF_cable", "", "reserve factor of the cable", "The drop may reach its allowable value.", "dU_a/dU"),
    Calculation("H_a", "m", "available NPSH", "It is based on the total pressure at the pump's inlet.",
        "(p_t + p_atm - p_v - dp_s)/(rho*g) - z_s",
        ("(p_t - p_v - dp_s)/(rho*g) - z_s", "(p_t + p_atm - p_v - dp_s)/(rho*g) + z_s",
         "(p_t + p_atm - p_v)/(rho*g) - z_s"), guises=("(p_t - (p_v - p_atm) - dp_s - rho*g*z_s)/(rho*g)",)),
    Calculation("H_r", "m", "required NPSH", "It scales as the square of the flow.",
        "H_0*(Q/Q_p)^2", ("H_0*Q/Q_p", "H_0*(Q_p/Q)^2"), may_be_given=True),
    Calculation("RF_suction", "", "reserve factor against cavitation",
        "The available NPSH must cover the required NPSH times its factor.", "H_a/(SF_n*H_r)", ("H_a/H_r",)),
]

_LAMINAR_FILM = "k_o/d_u*(3.66 + 0.0668*Re_u*Pr*d_u/L_u/(1 + 0.04*(Re_u*Pr*d_u/L_u)^(2/3)))"
_TURBULENT_FILM = "k_o/d_u*0.116*(Re_u^(2/3) - 125)*Pr^(1/3)*(1 + (d_u/L_u)^(2/3))"


def _effectiveness(arrangement: str, right: str, wrong: str) -> Calculation:
    oil, water = "(UA/C_o, C_o/C_w)", "(UA/C_w, C_w/C_o)"
    return Calculation("eps", "", "effectiveness of the cooler",
        f"The cooler {arrangement}. The functions `counterflow` and `one_shell` (one shell pass, two tube passes) "
        "are the textbook effectiveness for an NTU and a capacity ratio.",
        right + oil, (right + oil, right + water, wrong + oil, wrong + water),
        when="C_o < C_w", otherwise=right + water)


COOLING = [
    Calculation("Re_u", "", "Reynolds number in the cooler's tubes", "They share the flow equally. Use their bore.",
        "4*rho*Q/(pi*d_u*mu*N_u)", ("rho*Q/(pi*d_u*mu*N_u)", "8*rho*Q/(pi*d_u*mu*N_u)"),
        guises=("rho*Q/N_u/(pi*(d_u/2)^2)*d_u/mu",)),
    Calculation("Pr", "", "Prandtl number of the oil", "It is taken in operation.", "c_p*mu/k_o", ("4180*mu/k_o",)),
    Calculation("h_o", "W/(m²·K)", "film coefficient on the oil side",
        "Below a Reynolds number of 2300, Nu = 3.66 + 0.0668*Gz/(1 + 0.04*Gz^(2/3)), with Gz = Re*Pr*bore/length. "
        "From there on, Nu = 0.116*(Re^(2/3) - 125)*Pr^(1/3)*(1 + (bore/length)^(2/3)). Nu is based on the bore.",
        _LAMINAR_FILM, (_LAMINAR_FILM, "k_o/d_u*3.66", "k_o/d_u*0.023*Re_u^0.8*Pr^0.3"),
        when="Re_u < 2300", otherwise=_TURBULENT_FILM, may_be_given=True),
    Calculation("UA", "kW/K", "conductance of the cooler",
        "The tubes' walls have no thickness, so both films and the fouling act on the area of the bore.",
        "pi*d_u*L_u*N_u/(1/h_o + R_f + 1/h_w)",
        ("pi*d_u*L_u*N_u/(1/h_o + 1/h_w)", "2*pi*d_u*L_u*N_u/(1/h_o + R_f + 1/h_w)", "pi*d_u*L_u*N_u*h_o"),
        guises=("pi*d_u*L_u*N_u*h_o/(1 + h_o*R_f + h_o/h_w)",), may_be_given=True),
    Calculation("C_o", "kW/K", "heat capacity rate of the oil", "The whole flow passes through the cooler.",
        "rho*Q*c_p", ("1000*Q*c_p",), may_be_given=True),
    _effectiveness("has one shell pass and two tube passes", "one_shell", "counterflow"),
    _effectiveness("is in pure counterflow", "counterflow", "one_shell"),
    Calculation("dT_i", "K", "excess of the hot oil over the entering water",
        "The cooler rejects the heat load, and no other heat.",
        "q/(eps*C_o)", ("q/(eps*C_o)", "q/(eps*C_w)"), when="C_o < C_w", otherwise="q/(eps*C_w)"),
    Calculation("RF_cooler", "", "reserve factor of the cooler", "The excess may reach its allowable value.",
        "dT_a/dT_i"),
]
# fmt: on
